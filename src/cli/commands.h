/*
 * commands.h
 *		The functions that perform the client's commands.
 */
#ifndef XFORM_CLI_COMMANDS_H
#define XFORM_CLI_COMMANDS_H

#include "cli/arguments.h"

/* run.c */
extern ExitCode perform_run(const CommandLine *line);

/* inspect.c */
extern ExitCode perform_ls(const CommandLine *line);
extern ExitCode perform_compile(const CommandLine *line);
extern ExitCode perform_show(const CommandLine *line);
extern ExitCode perform_check(const CommandLine *line);
extern ExitCode perform_docs(const CommandLine *line);
extern ExitCode perform_parse(const CommandLine *line);

/* deploy.c */
extern ExitCode perform_load(const CommandLine *line);
extern ExitCode perform_pack(const CommandLine *line);
extern ExitCode perform_export(const CommandLine *line);

/* housekeeping.c */
extern ExitCode perform_init(const CommandLine *line);
extern ExitCode perform_clean(const CommandLine *line);
extern ExitCode perform_debug(const CommandLine *line);

/* deps.c */
extern ExitCode perform_deps(const CommandLine *line);

/* watch.c */
extern ExitCode perform_watch(const CommandLine *line);

#endif

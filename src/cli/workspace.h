/*
 * workspace.h
 *		The stored project on which a command works, brought up to date with the files on disk.
 */
#ifndef XFORM_WORKSPACE_H
#define XFORM_WORKSPACE_H

#include "cli/server.h"

/* Begins the name of every working copy. */
#define WORKING_COPY_MARK '~'

#define COPY_FILES_SQL "COPY xform.files (path, content) FROM STDIN"

typedef struct Workspace
{
	const CommandLine *line;
	Folder folder;
	Options options;          /* for the server */
	const char *command_line; /* the same, as text */
	const char *env;          /* a JSON object */
} Workspace;

/*
 * Connects, and sends what has changed to this role's working copy.  With --project it sends no
 * files, and the workspace is that project.
 */
extern Workspace workspace_open(const CommandLine *line);

/* The path of an artifact, and writing rows of "path" and "content" as artifacts. */
extern const char *workspace_artifact_path(const Workspace *workspace, const char *name);
extern void workspace_write(const Workspace *workspace, Value rows);

/* Progress, warnings, and what templates print. */
extern void workspace_show_notice(const PGresult *notice);

/* For env_var(): what the files ask for, and --env. */
extern Value workspace_environment(Value files, const Options *options);

/* Makes the project the current one, and these its files.  Returns how many changed. */
extern int files_send(const char *project, Value files);

/* Adds or updates the profile's target in the project. */
extern void files_send_target(const char *project, const Profile *profile);

/* A row of COPY's text format. */
extern void files_append_row(StringInfo rows, const DictEntry *file);

#endif

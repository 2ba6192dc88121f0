/*
 * folder.h
 *		A project, or one of its packages, on disk.
 */
#ifndef XFORM_FOLDER_H
#define XFORM_FOLDER_H

#include "cli/arguments.h"
#include "value/value.h"

#define PROJECT_SETTINGS "dbt_project.yml"

typedef struct Folder
{
	const char *root;
	const char *settings_path;
	Value settings; /* not rendered; empty if there is no such file */
} Folder;

/* Letters, digits and underscores, and so safe as the name of a folder. */
extern bool package_name_is_valid(const char *name);

extern Folder folder_open(const char *root);

/* The one at --project-dir, or else the nearest.  If required, it must have a dbt_project.yml. */
extern Folder folder_find(const CommandLine *line, bool required);

extern const char *folder_setting(const Folder *folder, const char *key, const char *fallback);

/* These are from the root, or absolute. */
extern const char *folder_install_path(const Folder *folder);
extern const char *folder_target_path(const Folder *folder, const CommandLine *line);

/* Its list of packages, not rendered, and the file that has or should have it. */
extern Value folder_packages(const Folder *folder, const char **path);

/* The files that dbt would read, packages included: a dict of their paths and contents. */
extern Value folder_files(const Folder *folder);

/* Raises if removing this path would take any of the project's own files along. */
extern void folder_check_removable(const Folder *folder, const char *path, bool may_be_outside);

#endif

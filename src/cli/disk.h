/*
 * disk.h
 *		Files, folders and other programs.  A failure is raised.
 */
#ifndef XFORM_DISK_H
#define XFORM_DISK_H

#include "value/value.h"

/* The path, if it is absolute; else its place in the folder. */
extern char *disk_path(const char *folder, const char *path);

extern bool disk_is_file(const char *path);
extern bool disk_is_folder(const char *path);

/* The path of that file in the folder; for a YAML file, in the spelling that it has there. */
extern char *disk_find(const char *folder, const char *name);

/* The current folder or the nearest above it that holds this file, or NULL. */
extern char *disk_find_upwards(const char *name);

/* The sorted names in a folder; none if it does not exist. */
extern Value disk_list(const char *folder);

/* Undefined if there is no such file. */
extern Value disk_read(const char *path);

/* These make the folders that the path needs.  A replaced file is never seen half-written. */
extern void disk_make_folder(const char *path);
extern void disk_write(const char *path, Value content);
extern void disk_replace(const char *path, Value content);

extern void disk_move(const char *from, const char *to);

/* Removes whatever is there, and follows no link. */
extern void disk_remove(const char *path);

/* Runs git in the folder, with no shell, and collects all that it prints.  False if it fails. */
#define git_run(output, folder, ...)                                                               \
	disk_run(output, (const char *[]){"git", "-C", folder, __VA_ARGS__, NULL})
extern bool disk_run(const char **output, const char *const *words);

#endif

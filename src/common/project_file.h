/*
 * project_file.h
 *		Which files belong to a project, and under what path.
 */
#ifndef XFORM_PROJECT_FILE_H
#define XFORM_PROJECT_FILE_H

#define PROJECT_FILE_MAX_BYTES (256 * 1024 * 1024)

typedef struct ProjectFile
{
	const char *path;    /* from the project's root, with forward slashes */
	const char *content; /* UTF-8, as saved: it may have a BOM and CRLF */
} ProjectFile;

/* The stored spelling of a path.  Raises if it is empty or leaves the project. */
extern char *project_file_normalize_path(const char *path);

/* True for profiles.yml and .env, which are never stored. */
extern bool project_file_holds_credentials(const ProjectFile *file);

/* Whether a loader that walks a folder should enter this folder, or take this file. */
extern bool project_file_folder_is_wanted(const char *path);
extern bool project_file_is_wanted(const char *path);

extern void project_file_check_size(const char *path, size_t length);

/* Raises, citing the line, unless the bytes are UTF-8 text within the size limit. */
extern void project_file_check_content(const char *path, const char *content, size_t length);

/* Whether the name is STEM.yml or STEM.yaml, in any letter case. */
extern bool project_file_is_yaml(const char *name, const char *stem);

#endif

/*
 * profile.h
 *		Where to connect and where to build: from profiles.yml, or else libpq's own settings.
 */
#ifndef XFORM_PROFILE_H
#define XFORM_PROFILE_H

#include "cli/folder.h"

typedef struct Profile
{
	const char *path; /* NULL if no profiles.yml is used */
	const char *name;
	const char *target;

	/* NULL for the server's default. */
	const char *schema;
	const char *threads;
	const char *search_path;
	const char *role;

	Value parameters; /* libpq's keywords and their values */
} Profile;

extern const char *profile_folder(const CommandLine *line, const Folder *folder);
extern Profile profile_read(const CommandLine *line, const Folder *folder);

#endif

/*
 * package.h
 *		One package to install, and the places that packages come from.
 */
#ifndef XFORM_PACKAGE_H
#define XFORM_PACKAGE_H

#include "cli/folder.h"

typedef struct Package Package;

typedef struct PackageSource
{
	const char *key; /* in packages.yml */

	/* Settles the package's version and name, and finds the packages that it needs. */
	void (*resolve)(Package *package);

	/* Puts a resolved package at the path. */
	void (*install)(const Package *package, const char *path);

	/* Its other keys, with what dbt assumes when one is left out, as JSON. */
	const char *defaults;
} PackageSource;

struct Package
{
	const PackageSource *source;
	const Folder *project;
	const CommandLine *line;
	Value entry;         /* its first in any list, rendered */
	const char *origin;  /* its name on the hub, URL or path */
	const char *label;   /* the same as written, and so with no secret in it */
	const char *scratch; /* a path at which it may make a folder */
	Value wanted;        /* the version bounds, or the revisions, that were asked for */

	/* Set by resolve(). */
	const char *version; /* or commit; NULL for the other sources */
	const char *name;
	const char *contents; /* the folder that holds it, or the URL of its archive */
	Value dependencies;   /* entries, not rendered */
};

/* Ends with a NULL key. */
extern const PackageSource package_sources[];

/* Unpacks an archive that holds one folder; its contents become those of the path. */
extern void package_unpack(Value archive, const char *path, const char *label);

#endif

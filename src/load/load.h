/*
 * load.h
 *		From stored files to packages, each with its settings and its files sorted by kind.
 */
#ifndef XFORM_LOAD_H
#define XFORM_LOAD_H

#include "load/loader.h"

typedef enum FileKind
{
	FILE_MACRO,
	FILE_GENERIC_TEST,
	FILE_DOCS,
	FILE_MODEL,
	FILE_SNAPSHOT,
	FILE_ANALYSIS,
	FILE_SINGULAR_TEST,
	FILE_SEED,
	FILE_FUNCTION,
	FILE_FIXTURE,
	FILE_PROPERTIES,
	FILE_KIND_COUNT
} FileKind;

typedef struct SourceFile
{
	const char *project_path; /* each of these three is the tail of the one before */
	const char *package_path;
	const char *path;   /* from the folder that gives it its kind */
	const char *name;   /* less folders and suffix */
	const char *suffix; /* in lower case: ".sql" */
	const char *text;   /* without BOM and CR, unless it is a seed */
} SourceFile;

typedef struct LoadedPackage
{
	Package package;
	Place settings_place;
	Value unrendered_settings;
	List *files[FILE_KIND_COUNT]; /* of SourceFile */
} LoadedPackage;

typedef struct Project
{
	List *packages;  /* of LoadedPackage: the root, those installed, then the bundled two */
	Value selectors; /* the entries of selectors.yml by name */
} Project;

/*
 * Sorts a list of ProjectFile, and puts the project's flags into loader->invocation.  If the
 * settings of any package cannot be read, nothing else would be read right, so the packages are
 * left without files.
 */
extern Project load_project(Loader *loader, const List *files);

#endif

/*
 * files.h
 *		Which of a package's files are models, macros, seeds and so on.
 */
#ifndef XFORM_FILES_H
#define XFORM_FILES_H

#include "common/project_file.h"
#include "load/load.h"

/* The file of that name in the folder, without BOM and CR.  If there is none, it has no path. */
extern ProjectFile files_find_yaml(const List *files, const char *folder, const char *stem);

/* Fills in the package's lists of files, as its settings and its .dbtignore say. */
extern void files_classify(const Loader *loader, LoadedPackage *loaded, const List *files,
                           bool allow_jinja_suffixes);

/* The package "dbt", or "dbt_postgres", with the macros that are compiled in. */
extern LoadedPackage *files_bundled_package(bool for_postgres);

#endif

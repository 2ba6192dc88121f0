/*
 * settings.h
 *		The YAML files at the top of a package: dbt_project.yml and its companions.
 */
#ifndef XFORM_SETTINGS_H
#define XFORM_SETTINGS_H

#include "load/load.h"

#define SETTINGS_STEM "dbt_project"
#define SETTINGS_FILE SETTINGS_STEM ".yml"
#define DEFAULT_INSTALL_PATH "dbt_packages/"

/*
 * Fills in the package's name and settings from its dbt_project.yml, which has no path if there
 * is no such file.  The settings may use the package's vars.  False if they are unusable.
 */
extern bool settings_read(Loader *loader, LoadedPackage *loaded, Entry document);

/* Enforces "require-dbt-version". */
extern void settings_check_version(Loader *loader, const LoadedPackage *loaded);

/* The folders that a key such as "model-paths" names, each empty or with a final slash. */
extern Value settings_folders(const LoadedPackage *loaded, const char *key);

/* A folder as it prefixes stored paths, or NULL if it is outside the one that it starts from. */
extern const char *settings_folder_prefix(const char *folder);

/* What var() sees in the package, given the root's vars. */
extern Value settings_vars(const Package *package, Value root_vars);

/* The entries of selectors.yml by name. */
extern Value settings_read_selectors(Loader *loader, const Package *root, Entry document);

#endif

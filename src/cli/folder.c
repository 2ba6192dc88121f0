/*
 * folder.c
 *		Finding a project's files.
 *
 * Only what dbt would read is taken, because a repository holds much that must not be sent, such
 * as data dumps and other tools' passwords.
 */
#include "common/runtime.h"

#include <sys/stat.h>

#include "cli/disk.h"
#include "cli/folder.h"
#include "cli/settings.h"
#include "common/project_file.h"
#include "value/text.h"

/* The folders being walked, to notice a link that leads back up. */
typedef struct Visit
{
	struct stat status;
	const struct Visit *parent;
} Visit;

static const char *const top_files[] = {
    PROJECT_SETTINGS, "dependencies.yml", "packages.yml", "package-lock.yml",
    "selectors.yml",  "vars.yml",         ".dbtignore",
};

static const struct
{
	const char *key;
	const char *fallback;
} path_settings[] = {
    {"model-paths", "models"},
    {"macro-paths", "macros"},
    {"seed-paths", "seeds"},
    {"snapshot-paths", "snapshots"},
    {"test-paths", "tests"},
    {"analysis-paths", "analyses"},
    {"function-paths", "functions"},
    {"docs-paths"},
    {"source-paths"},
    {"data-paths"},
};

bool
package_name_is_valid(const char *name)
{
	const char *next = name;

	while (*next != '\0')
	{
		uint32 character = character_read(&next);

		if (character != '_' && !character_is_alphanumeric(character))
			return false;
	}
	return next > name;
}

Folder
folder_open(const char *root)
{
	const char *path = disk_find(root, PROJECT_SETTINGS);

	return (Folder){root, path, settings_read(path)};
}

Folder
folder_find(const CommandLine *line, bool required)
{
	const char *root = line->project_dir;

	settings_use_vars(line->options->vars);
	if (root == NULL)
		root = disk_is_file(disk_find(".", PROJECT_SETTINGS)) ? "."
		                                                      : disk_find_upwards(PROJECT_SETTINGS);
	if (root == NULL)
		root = ".";
	if (required && !disk_is_file(disk_find(root, PROJECT_SETTINGS)))
		runtime_raise_with_hint(
		    FAULT_UNDEFINED,
		    "Go to the project's folder, or give --project-dir; \"xform init\" starts a project.",
		    "there is no %s in \"%s\"", PROJECT_SETTINGS, make_absolute_path(root));
	return folder_open(root);
}

const char *
folder_setting(const Folder *folder, const char *key, const char *fallback)
{
	const char *text = settings_text(folder->settings, key, folder->settings_path);

	return text != NULL ? text : fallback;
}

const char *
folder_install_path(const Folder *folder)
{
	return folder_setting(folder, "packages-install-path", "dbt_packages");
}

const char *
folder_target_path(const Folder *folder, const CommandLine *line)
{
	return line->target_path != NULL ? line->target_path
	                                 : folder_setting(folder, "target-path", "target");
}

Value
folder_packages(const Folder *folder, const char **path)
{
	Value packages;

	*path = disk_find(folder->root, "dependencies.yml");
	packages = dict_get(settings_read(*path), "packages");
	if (packages.kind != VALUE_UNDEFINED)
		return packages;
	*path = disk_find(folder->root, "packages.yml");
	return dict_get(settings_read(*path), "packages");
}

/* The folders of its models, macros and the rest. */
static Value
source_paths(const Folder *folder)
{
	Value paths = value_list();

	for (Size i = 0; i < lengthof(path_settings); i++)
	{
		Value given = settings_get(folder->settings, path_settings[i].key, folder->settings_path);

		if (value_is_absent(given))
			given = value_string(path_settings[i].fallback);
		if (given.kind == VALUE_STRING)
			list_push(paths, given);
		list_each(path, given)
			list_push(paths, value_to_string(*path));
	}
	return paths;
}

/* The server says what is wrong with a path that leaves the project. */
static bool
is_inside(const char *path)
{
	return path_is_relative_and_below_cwd(disk_path(".", path));
}

static void
add_file(Value files, const char *location, const char *path)
{
	Value content = disk_read(location);

	if (content.kind == VALUE_UNDEFINED ||
	    project_file_holds_credentials(&(ProjectFile){path, content.string}))
		return;
	project_file_check_content(path, content.string, content.length);
	dict_set(files, project_file_normalize_path(path), content);
}

/* The location is on disk, and the path is the stored one. */
static void
add_tree(Value files, const char *location, const char *path, const Visit *parent)
{
	Visit visit = {.parent = parent};
	bool is_wanted = project_file_is_wanted(path);
	Value names;

	if (stat(location, &visit.status) != 0)
	{
		if (errno != ENOENT || is_wanted)
			runtime_raise(FAULT_VALUE, "could not read \"%s\": %s", location, strerror(errno));
		return;
	}
	if (S_ISREG(visit.status.st_mode) && is_wanted)
		add_file(files, location, path);
	if (!S_ISDIR(visit.status.st_mode) || (parent != NULL && !project_file_folder_is_wanted(path)))
		return;
	for (; parent != NULL; parent = parent->parent)
		if (parent->status.st_dev == visit.status.st_dev &&
		    parent->status.st_ino == visit.status.st_ino)
			return;
	names = disk_list(location);
	list_each(name, names)
		add_tree(files, disk_path(location, name->string), disk_path(path, name->string), &visit);
}

static void
add_package(Value files, const Folder *package, const char *prefix)
{
	Value paths = source_paths(package);

	for (Size i = 0; i < lengthof(top_files); i++)
		add_file(files, disk_find(package->root, top_files[i]), disk_path(prefix, top_files[i]));
	list_each(path, paths)
		if (is_inside(path->string))
			add_tree(files, disk_path(package->root, path->string), disk_path(prefix, path->string),
			         NULL);
}

static void
add_package_at(Value files, const Folder *project, const char *path)
{
	const char *root = disk_path(project->root, path);
	Folder package;

	if (!is_inside(path) || !disk_is_file(disk_find(root, PROJECT_SETTINGS)))
		return;
	package = folder_open(root);
	add_package(files, &package, path);
}

Value
folder_files(const Folder *folder)
{
	const char *install_path = folder_install_path(folder);
	Value installed = disk_list(disk_path(folder->root, install_path));
	const char *list_path;
	Value declared = folder_packages(folder, &list_path);
	Value files = value_dict();

	if (list_count(installed) > 0 && !is_inside(install_path))
		runtime_raise(FAULT_UNSUPPORTED,
		              "packages-install-path \"%s\" must be a relative path inside the project",
		              install_path);
	add_package(files, folder, ".");
	list_each(name, installed)
		add_package_at(files, folder, disk_path(install_path, name->string));
	list_each(package, declared)
		if (dict_get_string(*package, "local") != NULL)
			add_package_at(files, folder, settings_text(*package, "local", list_path));
	return files;
}

/* With links resolved, but for the last name: removing a link leaves what it leads to. */
static const char *
real_location(const Folder *folder, const char *path)
{
	const char *location = disk_path(realpath(folder->root, NULL), path);
	const char *parent = realpath(disk_path(location, ".."), NULL);

	return parent != NULL ? disk_path(parent, last_dir_separator(location) + 1) : location;
}

static bool
holds(const char *outer, const char *inner)
{
	return strcmp(outer, "/") == 0 || path_is_prefix_of_path(outer, inner);
}

void
folder_check_removable(const Folder *folder, const char *path, bool may_be_outside)
{
	const char *root = realpath(folder->root, NULL);
	const char *doomed = real_location(folder, path);
	Value kept = source_paths(folder);

	list_push(kept, value_string(disk_find(root, PROJECT_SETTINGS)));
	list_each(source, kept)
	{
		const char *location = real_location(folder, source->string);

		if (holds(doomed, location) || (holds(location, doomed) && strcmp(location, root) != 0))
			runtime_raise(FAULT_VALUE,
			              "will not remove \"%s\", which holds the project's own files", path);
	}
	if (!may_be_outside && !holds(root, doomed))
		runtime_raise(FAULT_VALUE, "will not remove \"%s\", which is outside the project", path);
}

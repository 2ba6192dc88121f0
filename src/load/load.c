/*
 * load.c
 *		Finding a project's packages, and what each of them sees of the others' settings.
 */
#include "postgres.h"

#include "load/entry.h"
#include "load/files.h"
#include "load/settings.h"
#include "value/text.h"

typedef struct Loading
{
	Loader *loader;
	const List *files;
	Value file_vars; /* from vars.yml */
	List *packages;
	bool readable; /* are the settings of all of them? */
} Loading;

/* The keys by which packages.yml says where a package comes from. */
static const char *const origin_keys[] = {"package", "git", "local", "private", "tarball"};

/* None, and without a path, if there is no such file. */
static Entry
read_document(Loading *loading, const char *root, const char *stem)
{
	ProjectFile file = files_find_yaml(loading->files, root, stem);

	return file.path != NULL ? loader_read_yaml(loading->loader, file.path, file.content)
	                         : (Entry){NONE};
}

static bool
holds_package(const Loading *loading, const char *folder)
{
	return files_find_yaml(loading->files, folder, SETTINGS_STEM).path != NULL;
}

static LoadedPackage *
find_package(const Loading *loading, const char *name)
{
	ListCell *cell;

	foreach(cell, loading->packages)
	{
		LoadedPackage *loaded = lfirst(cell);

		if (strcmp(loaded->package.name, name) == 0)
			return loaded;
	}
	return NULL;
}

/* Returns NULL if the package is unusable.  The root is kept even so, as a manifest needs one. */
static LoadedPackage *
read_package(Loading *loading, const char *root)
{
	LoadedPackage *loaded = palloc0(sizeof(LoadedPackage));
	bool readable;

	loaded->package = (Package){NULL, root, value_dict(), loading->file_vars};
	readable = settings_read(loading->loader, loaded, read_document(loading, root, SETTINGS_STEM));
	loading->readable &= readable;
	return readable || loading->packages == NIL ? loaded : NULL;
}

static void
add_package(Loading *loading, LoadedPackage *loaded)
{
	const LoadedPackage *other = find_package(loading, loaded->package.name);

	if (other == NULL)
	{
		loading->packages = lappend(loading->packages, loaded);
		return;
	}
	if (loaded->package.root == NULL)
		problems_add(loading->loader->problems, other->settings_place, ERRCODE_RESERVED_NAME, NULL,
		             "the name \"%s\" is reserved for bundled macros", other->package.name);
	else
		problems_add(loading->loader->problems, loaded->settings_place, ERRCODE_DUPLICATE_OBJECT,
		             NULL, "package \"%s\" is also defined by %s%s", other->package.name,
		             other->package.root, SETTINGS_FILE);
	loading->readable = false;
}

static void
add_installed_packages(Loading *loading)
{
	const char *install_path = loading->loader->install_path;
	ListCell *cell;

	foreach(cell, loading->files)
	{
		const char *path = ((const ProjectFile *) lfirst(cell))->path;
		const char *slash;
		LoadedPackage *loaded;

		if (!loader_is_installed(loading->loader, (Place){path}))
			continue;
		slash = strchr(path + strlen(install_path), '/');
		if (slash == NULL || !project_file_is_yaml(slash + 1, SETTINGS_STEM))
			continue;
		loaded = read_package(loading, pnstrdup(path, slash + 1 - path));
		if (loaded != NULL)
			add_package(loading, loaded);
	}
}

static const char *
declared_origin(Entry declaration)
{
	for (size_t i = 0; i < lengthof(origin_keys); i++)
		if (entry_text(declaration, origin_keys[i]) != NULL)
			return entry_text(declaration, origin_keys[i]);
	return NULL;
}

/* A local package that lies within the project needs no installing. */
static void
add_local_package(Loading *loading, Entry declaration)
{
	const char *folder = entry_text(declaration, "local");
	const char *root = folder != NULL ? settings_folder_prefix(folder) : NULL;
	LoadedPackage *loaded;

	if (root == NULL || !holds_package(loading, root))
		return;
	loaded = read_package(loading, root);
	if (loaded != NULL && find_package(loading, loaded->package.name) == NULL)
		add_package(loading, loaded);
}

/* A guess: only a package's own files say what it is called. */
static const char *
likely_package_name(const char *origin)
{
	Value trimmed = string_strip(value_string(origin), value_string("/"), STRIP_RIGHT);
	const char *slash = strrchr(trimmed.string, '/');
	const char *name = slash != NULL ? slash + 1 : trimmed.string;

	return string_replace(value_string_copy(name, strcspn(name, ".")), value_string("-"),
	                      value_string("_"), -1)
	    .string;
}

/* The list of packages in a file at the top of the project; undefined if there is none. */
static Entry
read_package_list(Loading *loading, const char *stem)
{
	Entry list = entry_get(read_document(loading, "", stem), "packages");

	list.value = entry_conform(loading->loader, list, &(Field){"packages", SHAPE_LIST});
	return list;
}

static bool
is_loaded(const Loading *loading, const char *name)
{
	const char *folder = psprintf("%s%s/", loading->loader->install_path, name);

	return find_package(loading, name) != NULL || holds_package(loading, folder);
}

/* A lock file gives names.  Without them, this goes by the count, as dbt does. */
static void
check_loaded(Loading *loading, Entry declared)
{
	Problems *problems = loading->loader->problems;
	bool too_few = list_length(loading->packages) - 1 < list_count(declared.value);

	for (int i = 0; i < list_count(declared.value); i++)
	{
		Entry declaration = entry_at(declared, i);
		const char *origin = declared_origin(declaration);
		const char *name = entry_text(declaration, "name");

		if (origin == NULL)
			problems_add(problems, declaration.place, ERRCODE_UNDEFINED_PARAMETER, NULL,
			             "a package must be given by \"package\", \"git\" or \"local\"");
		else if (name != NULL ? !is_loaded(loading, name)
		                      : too_few && !is_loaded(loading, likely_package_name(origin)))
		{
			problems_add(
			    problems, declaration.place, ERRCODE_UNDEFINED_FILE,
			    psprintf("Put it in a folder under %s, as \"xform deps\" does, and load the "
			             "project again.",
			             loading->loader->install_path),
			    "package \"%s\" is declared but not loaded", origin);
			loading->readable = false;
		}
	}
}

static void
add_declared_packages(Loading *loading)
{
	Entry declared = read_package_list(loading, "dependencies");

	if (value_is_absent(declared.value))
		declared = read_package_list(loading, "packages");
	for (int i = 0; i < list_count(declared.value); i++)
		add_local_package(loading, entry_at(declared, i));
	if (loading->readable)
		check_loaded(loading, declared);
	if (loading->readable && list_count(declared.value) > 0)
		check_loaded(loading, read_package_list(loading, "package-lock"));
}

static Value
read_file_vars(Loading *loading)
{
	Entry written = entry_get(read_document(loading, "", "vars"), "vars");
	Value vars = entry_conform(loading->loader, written, &(Field){"vars", SHAPE_MAP});

	return vars.kind == VALUE_DICT ? vars : value_dict();
}

static Value
root_vars(Loading *loading, Entry settings)
{
	Entry vars = entry_get(settings, "vars");

	if (dict_count(loading->file_vars) == 0)
		return vars.value;
	if (dict_count(vars.value) > 0)
		problems_add(loading->loader->problems, vars.place, ERRCODE_DUPLICATE_OBJECT, NULL,
		             "vars cannot be set both here and in vars.yml");
	return loading->file_vars;
}

static void
apply_flags(void *arg)
{
	Loading *loading = arg;
	const LoadedPackage *root = linitial(loading->packages);
	Entry flags = entry_get((Entry){root->package.settings, root->settings_place}, "flags");
	PlaceFrame frame;

	place_push(&frame, flags.place, NULL);
	loading->loader->invocation = invocation_with_flags(loading->loader->invocation, flags.value);
	place_pop(&frame);
}

static const char *
read_install_path(Entry settings)
{
	const char *folder = entry_text(settings, "packages-install-path");
	const char *prefix = folder != NULL ? settings_folder_prefix(folder) : NULL;

	return prefix != NULL && prefix[0] != '\0' ? prefix : DEFAULT_INSTALL_PATH;
}

static void
fill_packages(Loading *loading, Entry root_settings)
{
	Value vars = root_vars(loading, root_settings);
	Value flags = dict_get(root_settings.value, "flags");
	Value version_check = dict_get(flags, "version_check");
	ListCell *cell;

	foreach(cell, loading->packages)
	{
		LoadedPackage *loaded = lfirst(cell);

		loaded->package.vars = settings_vars(&loaded->package, vars);
		if (loaded->package.root == NULL || !loading->readable)
			continue;
		if (value_is_absent(version_check) || value_is_true(version_check))
			settings_check_version(loading->loader, loaded);
		files_classify(loading->loader, loaded, loading->files,
		               value_is_true(dict_get(flags, "allow_jinja_file_extensions")));
	}
}

/* Loading the folder above a project would otherwise give an empty one. */
static void
check_not_nested(const Loading *loading, const LoadedPackage *root)
{
	ListCell *cell;

	for (FileKind kind = 0; kind < FILE_KIND_COUNT; kind++)
		if (root->files[kind] != NIL)
			return;
	foreach(cell, loading->files)
	{
		Place place = {((const ProjectFile *) lfirst(cell))->path, 1};
		const char *slash = strrchr(place.path, '/');

		if (slash != NULL && project_file_is_yaml(slash + 1, SETTINGS_STEM) &&
		    !loader_is_installed(loading->loader, place))
		{
			problems_add(loading->loader->problems, place, ERRCODE_UNDEFINED_FILE,
			             psprintf("Load the folder \"%.*s\" itself.", (int) (slash - place.path),
			                      place.path),
			             "%s must be at the top of the project", SETTINGS_FILE);
			return;
		}
	}
}

Project
load_project(Loader *loader, const List *files)
{
	Loading loading = {loader, files, .readable = true};
	LoadedPackage *root;
	Entry settings;

	loader->install_path = DEFAULT_INSTALL_PATH;
	loading.file_vars = read_file_vars(&loading);
	root = read_package(&loading, "");
	add_package(&loading, root);
	settings = (Entry){root->package.settings, root->settings_place};
	loader->install_path = read_install_path(settings);
	problems_catch(loader->problems, apply_flags, &loading);

	add_installed_packages(&loading);
	add_declared_packages(&loading);
	add_package(&loading, files_bundled_package(true));
	add_package(&loading, files_bundled_package(false));
	fill_packages(&loading, settings);
	if (loading.readable && root->settings_place.path == NULL)
		check_not_nested(&loading, root);
	return (Project){
	    loading.packages,
	    settings_read_selectors(loader, &root->package, read_document(&loading, "", "selectors"))};
}

/*
 * files.c
 *		Which of a package's files are models, macros, seeds and so on.
 */
#include "postgres.h"

#include "load/files.h"
#include "load/ignore.h"
#include "load/settings.h"
#include "miscadmin.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* Generated from src/macros; ends with a NULL path. */
extern const ProjectFile bundled_macro_files[];

typedef struct FileRule
{
	const char *paths_key; /* NULL for the folders of all the other kinds */
	const char *subfolder;
	const char *suffixes[4];
} FileRule;

static const FileRule file_rules[FILE_KIND_COUNT] = {
    [FILE_MACRO] = {"macro-paths", "", {".sql"}},
    [FILE_GENERIC_TEST] = {"test-paths", "generic/", {".sql"}},
    [FILE_DOCS] = {NULL, "", {".md"}},
    [FILE_MODEL] = {"model-paths", "", {".sql", ".py"}},
    [FILE_SNAPSHOT] = {"snapshot-paths", "", {".sql"}},
    [FILE_ANALYSIS] = {"analysis-paths", "", {".sql"}},
    [FILE_SINGULAR_TEST] = {"test-paths", "", {".sql"}},
    [FILE_SEED] = {"seed-paths", "", {".csv"}},
    [FILE_FUNCTION] = {"function-paths", "", {".sql", ".py", ".js"}},
    [FILE_FIXTURE] = {"test-paths", "fixtures/", {".csv", ".sql"}},
    [FILE_PROPERTIES] = {NULL, "", {".yml", ".yaml"}},
};

static const char *const jinja_suffixes[] = {".j2", ".jinja2", ".jinja", NULL};

/* What follows the prefix, or NULL if the text does not start with it. */
static const char *
after_prefix(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

/* Which of the suffixes, in any case, ends the first *length bytes.  Takes it off the length. */
static const char *
take_suffix(const char *name, size_t *length, const char *const *suffixes)
{
	for (; *suffixes != NULL; suffixes++)
	{
		size_t size = strlen(*suffixes);

		if (*length > size && pg_strncasecmp(name + *length - size, *suffixes, size) == 0)
		{
			*length -= size;
			return *suffixes;
		}
	}
	return NULL;
}

static const char *
clean_text(const char *content)
{
	const char *text = after_prefix(content, BYTE_ORDER_MARK);
	char *clean;
	char *end;

	if (text == NULL)
		text = content;
	if (strchr(text, '\r') == NULL)
		return text;
	end = clean = palloc(strlen(text) + 1);
	for (; *text != '\0'; text++)
	{
		if (*text != '\r')
			*end++ = *text;
		else if (text[1] != '\n')
			*end++ = '\n';
	}
	*end = '\0';
	return clean;
}

/* Of several spellings, dbt's own wins, as it is the last in order. */
ProjectFile
files_find_yaml(const List *files, const char *folder, const char *stem)
{
	ProjectFile found = {0};
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	foreach(cell, files)
	{
		const ProjectFile *file = lfirst(cell);
		const char *name = after_prefix(file->path, folder);

		if (name != NULL && project_file_is_yaml(name, stem))
			found = (ProjectFile){file->path, clean_text(file->content)};
	}
	return found;
}

static List *
read_ignore_file(const List *files, const char *root)
{
	const char *path = psprintf("%s.dbtignore", root);
	ListCell *cell;

	foreach(cell, files)
	{
		const ProjectFile *file = lfirst(cell);

		if (strcmp(file->path, path) == 0)
			return ignore_parse(clean_text(file->content));
	}
	return NIL;
}

static Value
folders_of_kind(const LoadedPackage *loaded, FileKind kind)
{
	const FileRule *rule = &file_rules[kind];
	Value folders = value_list();

	if (kind == FILE_DOCS && !value_is_absent(dict_get(loaded->package.settings, "docs-paths")))
		return settings_folders(loaded, "docs-paths");
	for (const FileRule *other = file_rules; other < file_rules + FILE_KIND_COUNT; other++)
	{
		Value named;

		if (other->paths_key == NULL || (other != rule && rule->paths_key != NULL))
			continue;
		named = settings_folders(loaded, other->paths_key);
		list_each(folder, named)
			list_push(folders, value_string(psprintf("%s%s", folder->string, rule->subfolder)));
	}
	return folders;
}

/* The path from the first of the folders that holds it, or NULL. */
static const char *
path_within(Value folders, const char *package_path)
{
	list_each(folder, folders)
	{
		const char *path = after_prefix(package_path, folder->string);

		if (path != NULL)
			return path;
	}
	return NULL;
}

/* NULL unless the file is of that kind. */
static SourceFile *
read_as_kind(const ProjectFile *file, const char *package_path, FileKind kind, Value folders,
             bool allow_jinja_suffixes)
{
	const char *path = path_within(folders, package_path);
	const char *slash = strrchr(package_path, '/');
	const char *name = slash != NULL ? slash + 1 : package_path;
	size_t length = strlen(name);
	const char *suffix;
	SourceFile *source;

	/* Editors' backup and lock files start with these. */
	if (path == NULL || strchr(".#~", name[0]) != NULL)
		return NULL;
	if (kind == FILE_SINGULAR_TEST && (after_prefix(path, file_rules[FILE_FIXTURE].subfolder) ||
	                                   after_prefix(path, file_rules[FILE_GENERIC_TEST].subfolder)))
		return NULL;
	if (allow_jinja_suffixes && kind != FILE_SEED && kind != FILE_PROPERTIES)
		take_suffix(name, &length, jinja_suffixes);
	suffix = take_suffix(name, &length, file_rules[kind].suffixes);
	if (suffix == NULL)
		return NULL;

	source = palloc(sizeof(SourceFile));
	*source =
	    (SourceFile){file->path, package_path,
	                 path,       pnstrdup(name, length),
	                 suffix,     kind == FILE_SEED ? file->content : clean_text(file->content)};
	return source;
}

void
files_classify(const Loader *loader, LoadedPackage *loaded, const List *files,
               bool allow_jinja_suffixes)
{
	const char *root = loaded->package.root;
	List *ignored = read_ignore_file(files, root);
	Value folders[FILE_KIND_COUNT];
	ListCell *cell;

	for (FileKind kind = 0; kind < FILE_KIND_COUNT; kind++)
		folders[kind] = folders_of_kind(loaded, kind);
	foreach(cell, files)
	{
		const ProjectFile *file = lfirst(cell);
		const char *package_path = after_prefix(file->path, root);

		CHECK_FOR_INTERRUPTS();
		if (package_path == NULL || after_prefix(package_path, loader->install_path) != NULL ||
		    ignore_matches(ignored, package_path))
			continue;
		for (FileKind kind = 0; kind < FILE_KIND_COUNT; kind++)
		{
			SourceFile *source =
			    read_as_kind(file, package_path, kind, folders[kind], allow_jinja_suffixes);

			if (source != NULL)
				loaded->files[kind] = lappend(loaded->files[kind], source);
		}
	}
}

LoadedPackage *
files_bundled_package(bool for_postgres)
{
	LoadedPackage *loaded = palloc0(sizeof(LoadedPackage));

	loaded->package =
	    (Package){for_postgres ? "dbt_postgres" : "dbt", NULL, value_dict(), value_dict()};
	for (const ProjectFile *file = bundled_macro_files; file->path != NULL; file++)
	{
		const char *slash = strrchr(file->path, '/');
		SourceFile *source;

		if ((after_prefix(slash != NULL ? slash + 1 : file->path, "postgres") != NULL) !=
		    for_postgres)
			continue;
		source = palloc0(sizeof(SourceFile));
		source->package_path = psprintf("macros/%s", file->path);
		source->text = file->content;
		loaded->files[FILE_MACRO] = lappend(loaded->files[FILE_MACRO], source);
	}
	return loaded;
}

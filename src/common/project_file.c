/*
 * project_file.c
 *		Which files belong to a project, and under what path.
 */
#include "common/runtime.h"

#include "mb/pg_wchar.h"

#include "common/project_file.h"

static const char *const wanted_suffixes[] = {
    ".sql", ".yml", ".yaml", ".csv", ".md", ".py", ".js", ".jinja", ".jinja2", ".j2", NULL,
};

/* What dbt and other tools leave in the root of a project. */
static const char *const generated_folders[] = {"target", "logs", "venv", "node_modules", NULL};

static bool
is_listed(const char *const *names, const char *name)
{
	for (; *names; names++)
	{
		if (pg_strcasecmp(*names, name) == 0)
			return true;
	}
	return false;
}

static const char *
base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

char *
project_file_normalize_path(const char *path)
{
	char *normal = pstrdup(path);

	for (char *c = normal; *c; c++)
	{
		if (*c == '\\')
			*c = '/';
		else if ((unsigned char) *c < ' ')
			runtime_raise(FAULT_VALUE, "path \"%s\" contains a control character", path);
	}
	canonicalize_path(normal);
	if (*normal == '\0' || strcmp(normal, ".") == 0)
		runtime_raise(FAULT_VALUE, "a file's path cannot be empty");
	if (!path_is_relative_and_below_cwd(normal))
		runtime_raise_with_hint(FAULT_VALUE,
		                        "Paths start at the folder of dbt_project.yml, as in "
		                        "\"models/orders.sql\".",
		                        "path \"%s\" is outside the project", path);
	if (strlen(normal) >= MAXPGPATH)
		runtime_raise(FAULT_LIMIT, "path \"%.60s...\" is longer than %d bytes", path,
		              MAXPGPATH - 1);
	return normal;
}

bool
project_file_is_yaml(const char *name, const char *stem)
{
	static const char *const suffixes[] = {".yml", ".yaml", NULL};

	return pg_strncasecmp(name, stem, strlen(stem)) == 0 &&
	       is_listed(suffixes, name + strlen(stem));
}

bool
project_file_holds_credentials(const ProjectFile *file)
{
	const char *name = base_name(file->path);

	if (strcmp(name, ".env") == 0 || strncmp(name, ".env.", strlen(".env.")) == 0)
		return true;
	if (!project_file_is_yaml(name, "profiles"))
		return false;

	/* Further down, it may be the property file of a model named "profiles". */
	return name == file->path || strstr(file->content, "  outputs:") ||
	       strstr(file->content, "\"outputs\":") || strstr(file->content, "outputs: {");
}

bool
project_file_folder_is_wanted(const char *path)
{
	const char *name = base_name(path);

	return *name != '.' && !(name == path && is_listed(generated_folders, name));
}

bool
project_file_is_wanted(const char *path)
{
	const char *name = base_name(path);
	const char *suffix = strrchr(name, '.');

	if (*name == '.')
		return strcmp(name, ".dbtignore") == 0;
	return suffix && is_listed(wanted_suffixes, suffix);
}

void
project_file_check_size(const char *path, size_t length)
{
	if (length > PROJECT_FILE_MAX_BYTES)
		runtime_raise(FAULT_LIMIT, "%s: file is larger than %d MB", path,
		              PROJECT_FILE_MAX_BYTES >> 20);
}

void
project_file_check_content(const char *path, const char *content, size_t length)
{
	int valid;
	int line = 1;

	project_file_check_size(path, length);
	valid = pg_encoding_verifymbstr(PG_UTF8, content, (int) length);
	if (valid == (int) length)
		return;
	for (int i = 0; i < valid; i++)
		line += content[i] == '\n';
	runtime_raise_with_hint(FAULT_VALUE, "Save the file as UTF-8.",
	                        "%s:%d: file is not UTF-8 text: it has the byte 0x%02x", path, line,
	                        (unsigned char) content[valid]);
}

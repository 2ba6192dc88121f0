/*
 * load.c
 *		xform_load(): a folder on the server becomes a project's files.
 */
#include "postgres.h"

#include <sys/stat.h>

#include "catalog/pg_authid.h"
#include "miscadmin.h"
#include "storage/fd.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "catalog/files.h"

PG_FUNCTION_INFO_V1(xform_load);

typedef struct Loader
{
	Project project;
	const char *root;
	List *paths; /* stored so far */
	MemoryContext file_memory;
} Loader;

/* The folders being walked.  Local packages are symbolic links, often to a folder above. */
typedef struct Folder
{
	struct stat status;
	const struct Folder *parent;
} Folder;

static void load_folder(Loader *loader, const char *path, const Folder *folder);

static char *
full_path(const Loader *loader, const char *path)
{
	return psprintf("%s/%s", loader->root, path);
}

static char *
read_file(const Loader *loader, const char *path, size_t size)
{
	const char *name = full_path(loader, path);
	FILE *file = AllocateFile(name, PG_BINARY_R);
	char *content;

	if (file == NULL)
		ereport(ERROR, errcode_for_file_access(), errmsg("could not open file \"%s\": %m", name));
	project_file_check_size(path, size);
	content = palloc(size + 1);
	size = fread(content, 1, size, file);
	if (ferror(file))
		ereport(ERROR, errcode_for_file_access(), errmsg("could not read file \"%s\": %m", name));
	FreeFile(file);

	content[size] = '\0';
	project_file_check_content(path, content, size);
	return content;
}

static void
store_file(Loader *loader, const char *path, size_t size)
{
	char *stored_path = project_file_normalize_path(path);
	MemoryContext memory = MemoryContextSwitchTo(loader->file_memory);
	ProjectFile file = {.path = stored_path, .content = read_file(loader, path, size)};
	bool stored = files_put(&loader->project, &file);

	MemoryContextSwitchTo(memory);
	MemoryContextReset(loader->file_memory);
	if (stored)
		loader->paths = lappend(loader->paths, stored_path);
}

static bool
is_being_walked(const Folder *folder)
{
	for (const Folder *above = folder->parent; above; above = above->parent)
	{
		if (above->status.st_dev == folder->status.st_dev &&
		    above->status.st_ino == folder->status.st_ino)
			return true;
	}
	return false;
}

static void
load_entry(Loader *loader, const char *path, const Folder *parent)
{
	Folder entry = {.parent = parent};

	if (stat(full_path(loader, path), &entry.status) != 0)
	{
		/* A dangling link is of no concern unless it stands for a file of the project. */
		if (errno == ENOENT && !project_file_is_wanted(path))
			return;
		ereport(ERROR, errcode_for_file_access(),
		        errmsg("could not stat file \"%s/%s\": %m", loader->root, path));
	}
	if (S_ISDIR(entry.status.st_mode) && project_file_folder_is_wanted(path) &&
	    !is_being_walked(&entry))
		load_folder(loader, psprintf("%s/", path), &entry);
	else if (S_ISREG(entry.status.st_mode) && project_file_is_wanted(path))
		store_file(loader, path, entry.status.st_size);
}

/* The path is empty or ends in a slash. */
static void
load_folder(Loader *loader, const char *path, const Folder *folder)
{
	const char *name = full_path(loader, path);
	DIR *directory = AllocateDir(name);
	const struct dirent *entry;

	check_stack_depth();
	while ((entry = ReadDir(directory, name)) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		load_entry(loader, psprintf("%s%s", path, entry->d_name), folder);
	}
	FreeDir(directory);
}

Datum
xform_load(PG_FUNCTION_ARGS)
{
	Loader loader = {0};
	Folder root = {0};

	if (!has_privs_of_role(GetUserId(), ROLE_PG_READ_SERVER_FILES))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
		        errmsg("permission denied to load a folder on the server"),
		        errdetail("That takes the privileges of the role \"pg_read_server_files\"."),
		        errhint("Anyone can load files with COPY xform.files FROM STDIN."));
	loader.root = PG_ARGISNULL(0) ? "" : text_to_cstring(PG_GETARG_TEXT_PP(0));
	if (stat(loader.root, &root.status) != 0)
		ereport(ERROR, errcode_for_file_access(),
		        errmsg("could not open directory \"%s\": %m", loader.root));

	loader.project =
	    project_open_or_create(PG_ARGISNULL(1) ? NULL : text_to_cstring(PG_GETARG_TEXT_PP(1)));
	loader.file_memory =
	    AllocSetContextCreate(CurrentMemoryContext, "xform file", ALLOCSET_DEFAULT_SIZES);
	load_folder(&loader, "", &root);

	/* More likely the wrong folder than a wish to empty the project. */
	if (loader.paths == NIL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_FILE),
		        errmsg("directory \"%s\" holds no files of a project", loader.root));
	files_keep_only(&loader.project, loader.paths);
	PG_RETURN_INT32(list_length(loader.paths));
}

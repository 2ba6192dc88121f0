/*
 * disk.c
 *		The system's calls, with their errors turned into messages.
 */
#include "common/runtime.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/disk.h"
#include "common/project_file.h"
#include "value/text.h"

#define FILE_MODE 0666
#define OPEN_FOLDERS 16
#define EXIT_NOT_STARTED 127

static NO_RETURN void
raise_failure(const char *action, const char *path)
{
	runtime_raise(FAULT_VALUE, "could not %s \"%s\": %s", action, path, strerror(errno));
}

char *
disk_path(const char *folder, const char *path)
{
	char *joined = is_absolute_path(path) ? pstrdup(path) : psprintf("%s/%s", folder, path);

	canonicalize_path(joined);
	return joined;
}

bool
disk_is_file(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool
disk_is_folder(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

char *
disk_find(const char *folder, const char *name)
{
	char *path = disk_path(folder, name);
	const char *stem = pnstrdup(name, strcspn(name, "."));
	Value names;

	if (disk_is_file(path) || !project_file_is_yaml(name, stem) || access(folder, R_OK) != 0)
		return path;
	names = disk_list(folder);
	list_each(other, names)
		if (project_file_is_yaml(other->string, stem))
			return disk_path(folder, other->string);
	return path;
}

char *
disk_find_upwards(const char *name)
{
	char *folder = make_absolute_path(".");

	for (; folder != NULL && !disk_is_file(disk_find(folder, name)); get_parent_directory(folder))
		if (strcmp(folder, "/") == 0)
			return NULL;
	return folder;
}

Value
disk_list(const char *folder)
{
	DIR *directory = opendir(folder);
	Value names = value_list();
	const struct dirent *entry;

	if (directory == NULL && (errno == ENOENT || errno == ENOTDIR))
		return names;
	if (directory == NULL)
		raise_failure("open folder", folder);
	while (errno = 0, (entry = readdir(directory)) != NULL)
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			list_push(names, value_string(pstrdup(entry->d_name)));
	if (errno != 0)
		raise_failure("read folder", folder);
	closedir(directory);
	list_sort_by(names, UNDEFINED, false);
	return names;
}

/* Reads to the end, and closes the file. */
static Value
read_all(int file, const char *path)
{
	StringInfoData content;
	ssize_t count;

	initStringInfo(&content);
	while ((count = read(file, content.data + content.len, content.maxlen - content.len - 1)) > 0)
	{
		content.len += (int) count;
		if (content.len > PROJECT_FILE_MAX_BYTES)
			runtime_raise(FAULT_LIMIT, "%s: file is larger than %d MB", path,
			              PROJECT_FILE_MAX_BYTES >> 20);
		enlargeStringInfo(&content, 1);
	}
	if (count < 0)
		raise_failure("read", path);
	close(file);
	content.data[content.len] = '\0';
	return value_from_buffer(&content);
}

Value
disk_read(const char *path)
{
	int file = open(path, O_RDONLY);

	if (file < 0 && errno != ENOENT)
		raise_failure("open", path);
	return file < 0 ? UNDEFINED : read_all(file, path);
}

void
disk_make_folder(const char *path)
{
	if (path[0] != '\0' && pg_mkdir_p(pstrdup(path), S_IRWXU | S_IRWXG | S_IRWXO) != 0)
		raise_failure("create folder", path);
}

/* It is not emptied: that frees its blocks, for which ext4 waits milliseconds on its journal. */
static FILE *
open_to_overwrite(const char *path)
{
	int file = open(path, O_WRONLY | O_CREAT, FILE_MODE);

	return file < 0 ? NULL : fdopen(file, PG_BINARY_W);
}

void
disk_write(const char *path, Value content)
{
	FILE *file = open_to_overwrite(path);

	if (file == NULL && errno == ENOENT)
	{
		disk_make_folder(disk_path(path, ".."));
		file = open_to_overwrite(path);
	}
	if (file == NULL || fwrite(content.string, 1, content.length, file) != content.length ||
	    fflush(file) != 0 || ftruncate(fileno(file), content.length) != 0 || fclose(file) != 0)
		raise_failure("write", path);
}

void
disk_replace(const char *path, Value content)
{
	char *temporary = psprintf("%s.%d.tmp", path, (int) getpid());

	disk_write(temporary, content);
	disk_move(temporary, path);
}

void
disk_move(const char *from, const char *to)
{
	if (rename(from, to) != 0)
		raise_failure("create", to);
}

static int
remove_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
	return remove(path);
}

void
disk_remove(const char *path)
{
	if (nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) != 0 && errno != ENOENT)
		raise_failure("remove", path);
}

bool
disk_run(const char **output, const char *const *words)
{
	int ends[2];
	pid_t child;
	int status;

	fflush(NULL);
	if (pipe(ends) != 0 || (child = fork()) < 0)
		raise_failure("run", words[0]);
	if (child == 0)
	{
		dup2(ends[1], STDOUT_FILENO);
		dup2(ends[1], STDERR_FILENO);
		close(ends[0]);
		close(ends[1]);
		execvp(words[0], (char *const *) words);
		fprintf(stderr, "could not run \"%s\": %s", words[0], strerror(errno));
		_exit(EXIT_NOT_STARTED);
	}
	close(ends[1]);
	*output = string_strip(read_all(ends[0], words[0]), NONE, STRIP_BOTH).string;
	return waitpid(child, &status, 0) == child && status == 0;
}

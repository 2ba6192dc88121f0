/*
 * package_archive.c
 *		Unpacking a package.
 *
 * Only regular files are written, each at a checked path in a new folder.  With no links among
 * them, none can land outside it, nor later lead a load to a private file.
 */
#include "common/runtime.h"

#include <archive.h>
#include <archive_entry.h>

#include "cli/disk.h"
#include "cli/package.h"
#include "common/project_file.h"

#define MAX_UNPACKED_MEGABYTES 1024
#define BLOCK_BYTES 4096

static NO_RETURN void
raise_unreadable(struct archive *reader, const char *label)
{
	runtime_raise(FAULT_VALUE, "could not unpack %s: %s", label, archive_error_string(reader));
}

/* The budget is the bytes that may yet be unpacked. */
static void
unpack_file(struct archive *reader, struct archive_entry *entry, const char *path, int64 *budget,
            const char *label)
{
	int64 size = archive_entry_size(entry);
	char *content;

	*budget -= Min(size, *budget) + BLOCK_BYTES;
	if (size < 0 || size > PROJECT_FILE_MAX_BYTES || *budget < 0)
		runtime_raise(FAULT_LIMIT, "%s unpacks to more than %d MB, or has a file over %d MB", label,
		              MAX_UNPACKED_MEGABYTES, PROJECT_FILE_MAX_BYTES >> 20);
	content = palloc(size + 1);
	if (archive_read_data(reader, content, size) != size)
		raise_unreadable(reader, label);
	disk_write(path, (Value){.kind = VALUE_STRING, .length = (uint32) size, .string = content});
	pfree(content);
}

void
package_unpack(Value archive, const char *path, const char *label)
{
	const char *unpacked = psprintf("%s.unpacked", path);
	int64 budget = (int64) MAX_UNPACKED_MEGABYTES << 20;
	struct archive *reader = archive_read_new();
	struct archive_entry *entry;
	Value top;
	int outcome;

	archive_read_support_filter_gzip(reader);
	archive_read_support_format_tar(reader);
	if (archive_read_open_memory(reader, archive.string, archive.length) != ARCHIVE_OK)
		raise_unreadable(reader, label);

	/* libarchive warns of a name beyond the locale's characters, and gives its bytes. */
	while ((outcome = archive_read_next_header(reader, &entry)) == ARCHIVE_OK ||
	       outcome == ARCHIVE_WARN)
	{
		const char *name =
		    disk_path(".", archive_entry_pathname(entry) ? archive_entry_pathname(entry) : "/");

		if (!path_is_relative_and_below_cwd(name))
			runtime_raise(FAULT_VALUE, "%s has a file outside its own folder: \"%s\"", label, name);
		if (archive_entry_filetype(entry) == AE_IFREG && archive_entry_hardlink(entry) == NULL)
			unpack_file(reader, entry, disk_path(unpacked, name), &budget, label);
		else if (archive_entry_filetype(entry) != AE_IFDIR)
			runtime_warn("%s: left out \"%s\", which is a link or a device", label, name);
	}
	if (outcome != ARCHIVE_EOF)
		raise_unreadable(reader, label);
	archive_read_free(reader);

	top = disk_list(unpacked);
	if (list_count(top) != 1)
		runtime_raise(FAULT_VALUE, "%s must hold one folder, with the package in it", label);
	disk_move(disk_path(unpacked, list_items(top)[0].string), path);
	disk_remove(unpacked);
}

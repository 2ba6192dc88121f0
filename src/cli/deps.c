/*
 * deps.c
 *		deps: choosing versions, package-lock.yml, and installing.
 *
 * The new packages are put together beside the old and take their place at the end, so a failure
 * changes nothing.  The lock file is dbt's, down to its hash, so a team can use both tools.
 */
#include "common/runtime.h"

#include <unistd.h>

#include "cli/commands.h"
#include "cli/disk.h"
#include "cli/package.h"
#include "cli/settings.h"
#include "common/bytes.h"
#include "common/string.h"
#include "common/suggest.h"
#include "value/json.h"
#include "value/text.h"
#include "value/yaml.h"

#define LOCK_FILE "package-lock.yml"
#define MAX_PACKAGES 1000

typedef struct Resolver
{
	const CommandLine *line;
	Folder project;
	Value numbers; /* of the packages, by what identifies each */
	Package *packages;
	int count;
} Resolver;

static char *staging;

static void
remove_staging(void)
{
	disk_remove(staging);
}

static const PackageSource *
source_of(Value entry)
{
	for (const PackageSource *source = package_sources; source->key != NULL; source++)
		if (dict_get_string(entry, source->key) != NULL)
			return source;
	if (dict_get_string(entry, "private") != NULL)
		runtime_raise_with_hint(FAULT_UNSUPPORTED, "Give the repository's URL as \"git\".",
		                        "\"private\" packages are not supported");
	runtime_raise(FAULT_VALUE,
	              "a package must be given by \"package\", \"git\", \"tarball\" or \"local\"");
}

/* A misspelt "revision" must not quietly give the newest code. */
static void
check_keys(Value entry, const PackageSource *source)
{
	Value known = value_from_json(source->defaults);

	dict_set(known, source->key, NONE);
	dict_set(known, "name", NONE);
	dict_each(field, entry)
	{
		Suggestion suggestion = {.wanted = value_to_cstring(field->key)};

		if (value_contains(known, field->key))
			continue;
		dict_each(key, known)
			suggestion_offer(&suggestion, key->key.string);
		runtime_raise_with_hint(FAULT_VALUE, suggestion_hint(&suggestion),
		                        "a \"%s\" entry has no key \"%s\"", source->key, suggestion.wanted);
	}
}

/* Finds the package that an entry names, or else adds it. */
static Package *
package_of(Resolver *resolver, Value written, Value entry)
{
	const PackageSource *source = source_of(entry);
	const char *origin = dict_get_string(entry, source->key);
	const char *identity =
	    psprintf("%s %.*s/%s", source->key,
	             (int) (strlen(origin) - (pg_str_endswith(origin, ".git") ? strlen(".git") : 0)),
	             origin, value_to_cstring(dict_get(entry, "subdirectory")));

	if (dict_get(resolver->numbers, identity).kind == VALUE_UNDEFINED)
	{
		if (resolver->count == MAX_PACKAGES)
			runtime_raise(FAULT_LIMIT, "a project may have at most %d packages", MAX_PACKAGES);
		dict_set(resolver->numbers, identity, value_int(resolver->count));
		resolver->packages[resolver->count] = (Package){
		    source,
		    &resolver->project,
		    resolver->line,
		    entry,
		    origin,
		    dict_get_string(written, source->key),
		    psprintf("%s/%d", staging, resolver->count),
		    value_list(),
		};
		resolver->count++;
	}
	return &resolver->packages[dict_get(resolver->numbers, identity).integer];
}

/* Adds what an entry asks for, and resolves the package if that is news.  Returns whether it was.
 */
static bool
require(Package *package, Value entry)
{
	Value wanted = dict_get(entry, dict_get_string(entry, "git") != NULL ? "revision" : "version");
	Value items =
	    wanted.kind == VALUE_LIST ? wanted : value_list_of(!value_is_absent(wanted), &wanted);
	bool is_news = package->name == NULL;

	list_each(item, items)
		if (!value_contains(package->wanted, value_to_string(*item)))
		{
			list_push(package->wanted, value_to_string(*item));
			is_news = true;
		}
	if (is_news)
		package->source->resolve(package);
	if (package->name == NULL || !package_name_is_valid(package->name))
		runtime_raise(FAULT_VALUE, "package %s needs a \"name\" of letters, digits and underscores",
		              package->label);
	return is_news;
}

static Place
place_of_entry(Value entries, int index, const char *path)
{
	return index < list_count(entries) && entries.list->lines != NULL
	           ? (Place){path, entries.list->lines[index]}
	           : (Place){0};
}

/* Breadth first, as dbt does.  The first entries are in the file at the path, and errors cite it.
 */
static void
resolve(Resolver *resolver, Value entries, const char *path, bool follows_dependencies)
{
	Value queue = value_list_of(list_count(entries), list_items(entries));

	for (int i = 0; i < list_count(queue); i++)
	{
		Value written = list_items(queue)[i];
		PlaceFrame frame;
		Package *package;
		Value entry;

		place_push(&frame, place_of_entry(entries, i, path), NULL);
		entry = settings_render(written, frame.place);
		check_keys(entry, source_of(entry));
		package = package_of(resolver, written, entry);
		if (require(package, entry) && follows_dependencies &&
		    package->dependencies.kind == VALUE_LIST)
			list_push_all(queue, package->dependencies);
		place_pop(&frame);
	}
}

static void
check_names(const Resolver *resolver)
{
	Value labels = value_dict();

	dict_set(labels, folder_setting(&resolver->project, "name", ""),
	         value_string("the project itself"));
	for (const Package *package = resolver->packages;
	     package < resolver->packages + resolver->count; package++)
	{
		if (dict_get_string(labels, package->name) != NULL)
			runtime_raise(FAULT_VALUE, "package %s and %s are both named \"%s\"", package->label,
			              dict_get_string(labels, package->name), package->name);
		dict_set(labels, package->name, value_string(package->label));
	}
}

/* Of the entries as dbt's classes hold them, by which it tells whether a lock file is current. */
static const char *
hash_entries(Value entries, const char *path)
{
	Value lines = value_list();
	Value text;

	list_each(written, entries)
	{
		PlaceFrame frame;
		Value entry;
		Value fields;

		place_push(&frame, place_of_entry(entries, (int) (written - list_items(entries)), path),
		           NULL);
		entry = settings_render(*written, frame.place);
		fields = value_from_json(source_of(entry)->defaults);
		place_pop(&frame);
		dict_update(fields, entry);
		dict_set(fields, "unrendered", *written);
		list_push(lines, value_string(value_to_json(
		                     fields, (JsonStyle){.sort_keys = true, .ascii_only = true})));
	}
	list_sort_by(lines, UNDEFINED, false);
	text = string_join(value_string("\n"), lines);
	return bytes_hash(PG_SHA1, text.string, text.length);
}

/* dbt indents the list, as libyaml will not. */
static const char *
list_text(Value entries)
{
	Value lines = string_split_lines(value_string(value_to_yaml(entries, true)), true);

	return psprintf("packages:\n  %s", string_join(value_string("  "), lines).string);
}

static Value
lock_text(const Resolver *resolver, const char *hash)
{
	Value entries = value_list();

	for (const Package *package = resolver->packages;
	     package < resolver->packages + resolver->count; package++)
	{
		Value entry = value_dict();

		dict_set(entry, package->source->key, value_string(package->label));
		dict_set(entry, "name", value_string(package->name));
		if (package->version != NULL)
			dict_set(entry, dict_get_string(entry, "git") != NULL ? "revision" : "version",
			         value_string(package->version));
		if (dict_get_string(package->entry, "subdirectory") != NULL)
			dict_set(entry, "subdirectory", dict_get(package->entry, "subdirectory"));
		list_push(entries, entry);
	}
	return value_string(psprintf("%ssha1_hash: %s\n", list_text(entries), hash));
}

/* The entries, with the one of --add-package in place of any from the same origin. */
static Value
with_added_package(Value entries, const CommandLine *line)
{
	const char *key =
	    line->source == NULL || strcmp(line->source, "hub") == 0 ? "package" : line->source;
	Value parts = string_split_from_right(value_string(line->add_package), value_string("@"),
	                                      strcmp(key, "local") != 0);
	Value version = value_get_item(parts, value_int(1));
	Value added = value_dict();
	Value result = value_list();

	dict_set(added, key, list_items(parts)[0]);
	if (version.kind == VALUE_STRING)
		dict_set(added, strcmp(key, "git") == 0 ? "revision" : "version",
		         strchr(version.string, ',') ? string_split(version, value_string(","), -1)
		                                     : version);
	list_each(entry, entries)
		if (!value_equals(dict_get(*entry, key), list_items(parts)[0]))
			list_push(result, *entry);
	list_push(result, added);
	return result;
}

static void
write_entries(Value entries, const char *path)
{
	Value others = settings_read(path);

	dict_remove(others, value_string("packages"));
	disk_replace(
	    path, value_string(psprintf("%s%s", list_text(entries),
	                                dict_count(others) > 0 ? value_to_yaml(others, false) : "")));
}

static void
install(const Resolver *resolver, const char *install_path)
{
	const char *assembled = disk_path(staging, "packages");

	disk_make_folder(assembled);
	for (const Package *package = resolver->packages;
	     package < resolver->packages + resolver->count; package++)
	{
		package->source->install(package, disk_path(assembled, package->name));
		console_say("Installed %s%s%s", package->label, package->version ? " " : "",
		            package->version ? package->version : "");
	}
	if (disk_is_folder(install_path))
		disk_move(install_path, disk_path(staging, "old"));
	disk_move(assembled, install_path);
}

ExitCode
perform_deps(const CommandLine *line)
{
	Folder project = folder_find(line, true);
	Resolver resolver = {line, project, value_dict(), palloc(MAX_PACKAGES * sizeof(Package))};
	const char *install_path =
	    disk_path(realpath(project.root, NULL), folder_install_path(&project));
	const char *lock_path = disk_path(project.root, LOCK_FILE);
	Value lock = settings_read(lock_path);
	const char *path;
	Value entries = folder_packages(&project, &path);
	const char *hash;
	bool is_locked;

	if (!value_is_absent(entries) && entries.kind != VALUE_LIST)
		runtime_raise(FAULT_TYPE, "%s: \"packages\" must be a list", path);
	if (line->add_package != NULL)
		entries = with_added_package(entries, line);
	if (list_count(entries) == 0)
	{
		console_say("The project lists no packages.");
		return EXIT_OK;
	}
	folder_check_removable(&project, folder_install_path(&project), false);
	staging = disk_path(install_path, psprintf("../.xform-deps-%d", (int) getpid()));
	disk_make_folder(staging);
	atexit(remove_staging);

	hash = hash_entries(entries, path);
	is_locked = !line->upgrade && strcmp(value_to_cstring(dict_get(lock, "sha1_hash")), hash) == 0;
	resolve(&resolver, is_locked ? dict_get(lock, "packages") : entries,
	        is_locked ? lock_path : path, !is_locked);
	check_names(&resolver);
	if (!line->lock)
		install(&resolver, install_path);
	if (line->add_package != NULL)
		write_entries(entries, path);
	if (!is_locked)
	{
		disk_replace(lock_path, lock_text(&resolver, hash));
		console_say("Wrote %s", lock_path);
	}
	return EXIT_OK;
}

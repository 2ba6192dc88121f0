/*
 * package_sources.c
 *		Packages from the hub, git, a tarball or a local folder.
 */
#include "common/runtime.h"

#include <unistd.h>

#include "cli/disk.h"
#include "cli/http.h"
#include "cli/package.h"
#include "common/project_file.h"
#include "common/string.h"
#include "common/version.h"
#include "value/json.h"
#include "value/text.h"

#define DEFAULT_HUB "https://hub.getdbt.com/"
#define HTTP_NOT_FOUND 404

static void
download(const Package *package, const char *url, const char *path)
{
	Response response = http_get(url);

	if (response.error != NULL)
		runtime_raise(FAULT_VALUE, "could not download %s: %s", package->label, response.error);
	package_unpack(response.body, path, package->label);
}

/* Learns what the package's own files say of it. */
static void
read_contents(Package *package, const char *path)
{
	Folder folder = folder_open(path);
	const char *list_path;

	if (!disk_is_file(folder.settings_path))
		runtime_raise(FAULT_UNDEFINED, "package %s has no %s", package->label, PROJECT_SETTINGS);
	package->contents = path;
	package->name = folder_setting(&folder, "name", NULL);
	package->dependencies = folder_packages(&folder, &list_path);
}

static Value
hub_versions(const Package *package)
{
	const char *hub = getenv("DBT_PACKAGE_HUB_URL");
	Response response;
	Value record;

	if (hub == NULL || *hub == '\0')
		hub = DEFAULT_HUB;
	response = http_get(
	    psprintf("%s%sapi/v1/%s.json", hub, pg_str_endswith(hub, "/") ? "" : "/", package->origin));
	if (response.status == HTTP_NOT_FOUND)
		runtime_raise_with_hint(FAULT_UNDEFINED,
		                        "A name on the hub is such as \"dbt-labs/dbt_utils\".",
		                        "the hub has no package %s", package->label);
	if (response.error != NULL)
		runtime_raise(FAULT_VALUE, "could not ask the hub for %s: %s", package->label,
		              response.error);
	record = value_from_json(response.body.string);
	if (dict_count(dict_get(record, "versions")) == 0)
		runtime_raise(FAULT_VALUE, "the hub's answer for %s lists no versions", package->label);
	if (dict_get_string(record, "redirectnamespace") || dict_get_string(record, "redirectname"))
		runtime_warn(
		    "package %s has a new name on the hub, and will get no more versions under this one",
		    package->label);
	return dict_get(record, "versions");
}

/* The bounds are a string or a list, and commas may divide each. */
static bool
satisfies_all(const char *version, Value bounds)
{
	if (bounds.kind == VALUE_STRING)
		bounds = string_split(bounds, value_string(","), -1);
	list_each(bound, bounds)
		if (bound->kind == VALUE_STRING && strchr(bound->string, ',')
		        ? !satisfies_all(version, *bound)
		        : !version_satisfies(version, value_to_cstring(*bound)))
			return false;
	return true;
}

static void
resolve_hub(Package *package)
{
	bool takes_prereleases = value_is_true(dict_get(package->entry, "install_prerelease"));
	Value usable = value_list();
	Value versions;
	Value release;

	if (list_count(package->wanted) == 0)
		runtime_raise(FAULT_UNDEFINED, "package %s needs a \"version\"", package->label);
	list_each(bound, package->wanted)
		takes_prereleases |= version_is_prerelease(bound->string);

	versions = hub_versions(package);
	package->version = NULL;
	dict_each(candidate, versions)
	{
		const char *version = candidate->key.string;

		if ((!takes_prereleases && version_is_prerelease(version)) ||
		    (package->line->version_check &&
		     !satisfies_all(DBT_VERSION, dict_get(candidate->value, "require_dbt_version"))))
			continue;
		list_push(usable, candidate->key);
		if (satisfies_all(version, package->wanted) &&
		    (package->version == NULL || version_compare(version, package->version) > 0))
			package->version = version;
	}
	if (package->version == NULL)
		runtime_raise_with_hint(
		    FAULT_UNDEFINED,
		    psprintf("The versions for dbt %s are %s.", DBT_VERSION, value_to_repr(usable)),
		    "no version of package %s is %s", package->label,
		    string_join(value_string(" and "), package->wanted).string);

	release = dict_get(versions, package->version);
	package->name = dict_get_string(release, "name");
	package->contents = value_to_cstring(dict_get(dict_get(release, "downloads"), "tarball"));
	package->dependencies = dict_get(release, "packages");
}

static void
install_hub(const Package *package, const char *path)
{
	download(package, package->contents, path);
}

/* Links are checked out as plain files, so that none can lead a load to a private file. */
static void
check_out(Package *package, const char *revision)
{
	const char *folder = package->scratch;
	const char *origin = disk_path(realpath(package->project->root, NULL), package->origin);
	const char *output;

	disk_make_folder(folder);
	if (!git_run(&output, folder, "init", "--quiet") ||
	    !git_run(&output, folder, "fetch", "--quiet", "--depth=1", "--",
	             disk_is_folder(origin) ? origin : package->origin, revision) ||
	    !git_run(&output, folder, "-c", "core.symlinks=false", "checkout", "--quiet",
	             "FETCH_HEAD") ||
	    !git_run(&output, folder, "rev-parse", "HEAD"))
		runtime_raise(FAULT_VALUE, "could not fetch revision \"%s\" of %s: %s", revision,
		              package->label,
		              string_replace(value_string(output), value_string(package->origin),
		                             value_string(package->label), -1)
		                  .string);
	package->version = output;
	disk_remove(disk_path(folder, ".git"));
}

static void
resolve_git(Package *package)
{
	const char *revision =
	    list_count(package->wanted) > 0 ? list_items(package->wanted)[0].string : "HEAD";
	const char *subdirectory = dict_get_string(package->entry, "subdirectory");
	Value warns = dict_get(package->entry, "warn-unpinned");

	if (list_count(package->wanted) > 1)
		runtime_raise(FAULT_VALUE, "package %s is wanted at several revisions: %s", package->label,
		              value_to_repr(package->wanted));
	if (strstr(" HEAD main master ", psprintf(" %s ", revision)) &&
	    (value_is_absent(warns) || value_is_true(warns)))
		runtime_warn(
		    "package %s is not pinned to a tag or a commit, so an upgrade may break the project",
		    package->label);
	disk_remove(package->scratch);
	check_out(package, revision);
	read_contents(package, subdirectory ? disk_path(package->scratch,
	                                                project_file_normalize_path(subdirectory))
	                                    : package->scratch);
}

static void
resolve_tarball(Package *package)
{
	download(package, package->origin, package->scratch);
	read_contents(package, package->scratch);
	package->name = dict_get_string(package->entry, "name");
}

static void
install_fetched(const Package *package, const char *path)
{
	disk_move(package->contents, path);
}

/* As in dbt, the path is from the root project, whichever package lists it. */
static void
resolve_local(Package *package)
{
	read_contents(package, disk_path(realpath(package->project->root, NULL), package->origin));
}

static void
install_local(const Package *package, const char *path)
{
	if (symlink(package->contents, path) != 0)
		runtime_raise(FAULT_VALUE, "could not link package %s: %s", package->label,
		              strerror(errno));
}

const PackageSource package_sources[] = {
    {"package", resolve_hub, install_hub, "{\"version\": null, \"install_prerelease\": false}"},
    {"git", resolve_git, install_fetched,
     "{\"revision\": null, \"warn-unpinned\": null, \"subdirectory\": null}"},
    {"tarball", resolve_tarball, install_fetched, "{}"},
    {"local", resolve_local, install_local, "{}"},
    {NULL},
};

/*
 * project.c
 *		Projects, their owners, and who may use them.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "common/hashfn.h"
#include "storage/lock.h"

#include "base/compat.h"
#include "base/settings.h"
#include "catalog/access.h"
#include "catalog/project.h"
#include "catalog/target.h"

/* The advisory lock functions use 1 and 2. */
#define PROJECT_LOCK_CLASS 0x7870

static const char *const find_sql =
    "SELECT coalesce(owner, 0) AS owner"
    "  FROM xform.project_owners"
    " WHERE name = $1";

/* Two sessions may load the first files at once. */
static const char *const create_sql =
    "INSERT INTO xform.stored_projects (name, owner_oid, owner_name, git_commit, keep_history)"
    " VALUES ($1, $2, pg_get_userbyid($2), $3, $4)"
    " ON CONFLICT DO NOTHING"
    " RETURNING name";

static const char *const update_sql =
    "UPDATE xform.stored_projects"
    "   SET owner_oid = $2, owner_name = pg_get_userbyid($2), cluster_id = DEFAULT,"
    "       git_commit = $3, keep_history = $4"
    " WHERE name = $1";

#define DELETE_FROM(table) ", " table " AS (DELETE FROM xform.stored_" table " WHERE project = $1)"

/* clang-format off */
static const char *const drop_sql =
	"WITH results AS ("
	"  DELETE FROM xform.stored_results"
	"   WHERE run_id IN (SELECT run_id FROM xform.stored_runs WHERE project = $1))"
	DELETE_FROM("alerts")
	DELETE_FROM("builds")
	DELETE_FROM("contents")
	DELETE_FROM("files")
	DELETE_FROM("pins")
	DELETE_FROM("proofs")
	DELETE_FROM("runs")
	DELETE_FROM("schedules")
	DELETE_FROM("source_columns")
	DELETE_FROM("targets")
	DELETE_FROM("versions")
	" DELETE FROM xform.stored_projects"
	" WHERE name = $1";
/* clang-format on */

/*
 * Does what a foreign key would, without making the user's transaction one that has written: what
 * is being added to a project cannot end up in a later one of the same name.
 */
static void
lock_project(const char *name, LOCKMODE mode)
{
	LOCKTAG tag;

	SET_LOCKTAG_ADVISORY(tag, MyDatabaseId,
	                     hash_bytes((const unsigned char *) name, (int) strlen(name)), 0,
	                     PROJECT_LOCK_CLASS);
	LockAcquire(&tag, mode, false, false);
}

void
project_hold(const char *name)
{
	lock_project(name ? name : setting_project, ShareLock);
}

static bool
find_project(const char *name, Project *project)
{
	Value row;

	project->name = name ? name : pstrdup(setting_project);
	project_hold(project->name);
	row = catalog_row(find_sql, value_string(project->name));
	project->owner = (Oid) dict_get(row, "owner").integer;
	return !value_is_absent(row);
}

static bool
may_use(const Project *project)
{
	return OidIsValid(project->owner) ? has_privs_of_role(GetUserId(), project->owner)
	                                  : superuser();
}

static void
check_may_use(const Project *project)
{
	if (!may_use(project))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
		        errmsg("permission denied for project \"%s\"", project->name),
		        errdetail("Only members of its owner's role may use a project."),
		        errhint("To work on a project of your own, set xform.project to another name."));
}

static void
check_may_create(void)
{
	Oid schema = get_namespace_oid(DEFAULT_TARGET_SCHEMA, true);

	if (object_aclcheck(DatabaseRelationId, MyDatabaseId, GetUserId(), ACL_CREATE) == ACLCHECK_OK)
		return;
	if (OidIsValid(schema) &&
	    object_aclcheck(NamespaceRelationId, schema, GetUserId(), ACL_CREATE) == ACLCHECK_OK)
		return;
	ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
	        errmsg("permission denied to create a project"),
	        errdetail("That takes CREATE on the database or on the schema \"%s\".",
	                  DEFAULT_TARGET_SCHEMA));
}

static bool
insert_project(const char *name, Oid owner, Value row)
{
	check_may_create();
	check_can_set_role(GetUserId(), owner);
	return !value_is_absent(catalog_row(create_sql, value_string(name), value_int(owner),
	                                    dict_get(row, "git_commit"),
	                                    dict_get(row, "keep_history")));
}

Project
project_open(const char *name)
{
	Project project;

	if (!find_project(name, &project))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
		        errmsg("project \"%s\" does not exist", project.name),
		        errhint("Load its files into xform.files, or set xform.project to another name."));
	check_may_use(&project);
	return project;
}

Project
project_open_or_create(const char *name)
{
	Project project;

	if (!find_project(name, &project))
	{
		insert_project(project.name, GetUserId(), UNDEFINED);
		return project_open(project.name);
	}
	check_may_use(&project);
	return project;
}

bool
project_is_visible(const char *name)
{
	Project project;

	return find_project(name, &project) && may_use(&project);
}

void
project_create(Value row, Oid owner)
{
	const char *name = dict_get_string(row, "name");

	if (!insert_project(name, owner, row))
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
		        errmsg("project \"%s\" already exists", name));
}

void
project_update(const Project *project, Value row, Oid owner)
{
	if (strcmp(dict_get_string(row, "name"), project->name) != 0)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		        errmsg("a project cannot be renamed"));
	if (owner != project->owner)
		check_can_set_role(GetUserId(), owner);
	catalog_query(update_sql, value_string(project->name), value_int(owner),
	              dict_get(row, "git_commit"), dict_get(row, "keep_history"));
}

void
project_drop(const Project *project)
{
	lock_project(project->name, ExclusiveLock);
	catalog_query(drop_sql, value_string(project->name));
}

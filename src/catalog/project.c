/*
 * project.c
 *		Projects, their owners, and who may use them.
 */
#include "postgres.h"

#include "catalog/namespace.h"

#include "base/compat.h"
#include "base/settings.h"
#include "catalog/access.h"
#include "catalog/project.h"
#include "catalog/target.h"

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
    "   SET name = $2, owner_oid = $3, owner_name = pg_get_userbyid($3), cluster_id = DEFAULT,"
    "       git_commit = $4, keep_history = $5"
    " WHERE name = $1";

/* Results and proofs have no foreign key to do this: checking one would slow every node. */
static const char *const drop_sql =
    "WITH results AS ("
    "  DELETE FROM xform.stored_results"
    "   WHERE run_id IN (SELECT run_id FROM xform.stored_runs WHERE project = $1)),"
    " proofs AS (DELETE FROM xform.stored_proofs WHERE project = $1)"
    " DELETE FROM xform.stored_projects"
    " WHERE name = $1";

static bool
find_project(const char *name, Project *project)
{
	Value row;

	project->name = name ? name : pstrdup(setting_project);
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
	if (owner != project->owner)
		check_can_set_role(GetUserId(), owner);
	catalog_query(update_sql, value_string(project->name), dict_get(row, "name"), value_int(owner),
	              dict_get(row, "git_commit"), dict_get(row, "keep_history"));
}

void
project_drop(const Project *project)
{
	catalog_query(drop_sql, value_string(project->name));
}

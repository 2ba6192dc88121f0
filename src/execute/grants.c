/*
 * grants.c
 *		The grants and persist_docs configs.
 *
 * The relation outlives a build, so the notes say what the last one granted and described.
 */
#include "postgres.h"

#include "access/xact.h"
#include "commands/comment.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/varlena.h"

#include "catalog/access.h"
#include "execute/grants.h"
#include "manifest/config.h"
#include "value/text.h"

#define GRANTS_NOTE "grants"
#define COMMENTS_NOTE "comments"

static const char *const grant_macros[] = {
    "apply_grants",        "get_grant_sql",          "get_revoke_sql", "get_show_grant_sql",
    "call_dcl_statements", "get_dcl_statement_list", "should_revoke",  NULL};

/* What the owner has granted on $1, less what its default privileges give to any new table. */
static const char *const granted_sql =
    "SELECT lower(privilege_type) AS privilege, grantee"
    "  FROM pg_class AS c, aclexplode(relacl) AS held"
    " WHERE c.oid = $1 AND grantor = relowner AND grantee <> relowner"
    "   AND (grantee, privilege_type) NOT IN ("
    "       SELECT given.grantee, given.privilege_type"
    "         FROM pg_default_acl, aclexplode(defaclacl) AS given"
    "        WHERE defaclrole = relowner AND defaclobjtype = 'r'"
    "          AND defaclnamespace IN (0, relnamespace))";

/* dbt leaves a grantee unquoted.  A role's exact name is taken too; InvalidOid is PUBLIC. */
static bool
find_role(const char *grantee, Oid *role)
{
	List *names;

	*role = get_role_oid(grantee, true);
	if (OidIsValid(*role) || pg_strcasecmp(grantee, "public") == 0)
		return true;
	if (SplitIdentifierString(pstrdup(grantee), ',', &names) && list_length(names) == 1)
		*role = get_role_oid(linitial(names), true);
	return OidIsValid(*role);
}

static const char *
role_sql(Oid role)
{
	return OidIsValid(role) ? quote_identifier(GetUserNameFromId(role, false)) : "PUBLIC";
}

static Value
grantees_of(Value setting)
{
	if (setting.kind == VALUE_STRING)
		return value_tuple(1, &setting);
	return setting;
}

static bool
lists_role(Value setting, Oid wanted)
{
	Value grantees = grantees_of(setting);
	Oid role;

	list_each(grantee, grantees)
	{
		if (find_role(value_to_cstring(*grantee), &role) && role == wanted)
			return true;
	}
	return false;
}

static bool
covers(const char *key, const char *privilege)
{
	return pg_strcasecmp(key, privilege) == 0 || pg_strcasecmp(key, "all") == 0 ||
	       pg_strcasecmp(key, "all privileges") == 0;
}

/* Whether the config names the privilege, and does not give it to the role. */
static bool
is_denied(Value grants, const char *privilege, Oid role)
{
	bool is_named = false;

	dict_each(entry, grants)
	{
		if (!covers(value_to_cstring(entry->key), privilege))
			continue;
		if (lists_role(entry->value, role))
			return false;
		is_named = true;
	}
	return is_named;
}

static void
run_grant(const Build *build, const char *verb, const char *privilege, const char *preposition,
          Oid role)
{
	SqlText sql = sql_at(config_place(build->node, "grants"),
	                     psprintf("%s %s ON %s %s %s", verb, privilege, build_relation_name(build),
	                              preposition, role_sql(role)));

	query_run_parsed(&sql, query_parse(&sql));
}

static void
revoke_if_unlisted(const Build *build, const DictEntry *earlier, Value grants)
{
	Value grantees = grantees_of(earlier->value);
	const char *privilege = value_to_cstring(earlier->key);
	Oid role;

	list_each(grantee, grantees)
	{
		if (find_role(value_to_cstring(*grantee), &role) &&
		    role != relation_class(build->relation)->relowner &&
		    !lists_role(dict_get(grants, privilege), role))
			run_grant(build, "REVOKE", privilege, "FROM", role);
	}
}

void
grants_withdraw(Build *build)
{
	Value grants = dict_get(build->node->config, "grants");
	Value earlier = dict_get(build->notes, GRANTS_NOTE);
	Value held;

	if (!OidIsValid(build->relation))
		return;
	dict_each(entry, earlier)
		revoke_if_unlisted(build, entry, grants);
	dict_remove(build->notes, value_string(GRANTS_NOTE));
	if (dict_count(grants) == 0 || build_overrides(build, grant_macros))
		return;

	held = catalog_query(granted_sql, value_int(build->relation));
	list_each(grant, held)
	{
		const char *privilege = dict_get_string(*grant, "privilege");
		Oid role = (Oid) dict_get(*grant, "grantee").integer;

		if (is_denied(grants, privilege, role))
			run_grant(build, "REVOKE", privilege, "FROM", role);
	}
}

static void
grant_to_all(const Build *build, const char *privilege, Value grantees)
{
	list_each(grantee, grantees)
	{
		const char *name = value_to_cstring(*grantee);
		PlaceFrame frame;
		Oid role;

		if (!find_role(name, &role))
		{
			place_push(&frame, config_place(build->node, "grants"), NULL);
			ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
			        errmsg("role \"%s\" does not exist", name));
		}
		run_grant(build, "GRANT", privilege, "TO", role);
	}
}

void
grants_give(Build *build)
{
	Value grants = dict_get(build->node->config, "grants");

	if (build_overrides(build, grant_macros))
	{
		build_call_macro(build, "apply_grants", 3, build_relation_value(build), value_copy(grants),
		                 value_bool(true));
		return;
	}
	dict_each(entry, grants)
		grant_to_all(build, value_to_cstring(entry->key), grantees_of(entry->value));
	if (dict_count(grants) > 0)
		dict_set(build->notes, GRANTS_NOTE, grants);
}

/* The names of the columns that get a comment; the empty name stands for the relation. */
static Value
described_parts(const Resource *node)
{
	Value setting = dict_get(node->config, "persist_docs");
	Value columns = dict_get(node->properties, "columns");
	Value parts = value_list();

	if (value_is_true(dict_get(setting, "relation")) &&
	    value_is_true(dict_get(node->properties, "description")))
		list_push(parts, value_string(""));
	if (!value_is_true(dict_get(setting, "columns")))
		return parts;
	dict_each(column, columns)
		list_push(parts, value_is_true(dict_get(column->value, "quote"))
		                     ? column->key
		                     : string_lower(column->key));
	return parts;
}

void
comments_apply(Build *build)
{
	Value parts = described_parts(build->node);
	Value earlier = dict_get(build->notes, COMMENTS_NOTE);

	list_each(part, earlier)
	{
		AttrNumber column = get_attnum(build->relation, part->string);

		if (!value_contains(parts, *part) && (column > 0 || part->length == 0))
			CreateComments(build->relation, RelationRelationId, column, NULL);
	}
	CommandCounterIncrement();

	if (list_count(parts) > 0 || context_find_override(build->context, "persist_docs"))
		build_call_macro(build, "persist_docs", 2, build_relation_value(build),
		                 context_get(build->context, "model"));
	if (list_count(parts) > 0)
		dict_set(build->notes, COMMENTS_NOTE, parts);
	else
		dict_remove(build->notes, value_string(COMMENTS_NOTE));
}

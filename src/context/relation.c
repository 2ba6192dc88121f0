/*
 * relation.c
 *		The names of relations: where they come from, how they print and what they mean in SQL.
 */
#include "postgres.h"

#include "base/query.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "commands/dbcommands.h"
#include "common/hashfn.h"
#include "context/relation.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "parser/scansup.h"
#include "utils/lsyscache.h"

/* An underscore and eight hexadecimal digits. */
#define NAME_HASH_LENGTH 9

const char *const relation_part_names[PART_COUNT] = {"database", "schema", "identifier"};

static void
append_quoted(StringInfo out, const char *identifier)
{
	const char *quote;

	appendStringInfoChar(out, '"');
	while ((quote = strchr(identifier, '"')) != NULL)
	{
		appendBinaryStringInfo(out, identifier, (int) (quote - identifier) + 1);
		appendStringInfoChar(out, '"');
		identifier = quote + 1;
	}
	appendStringInfoString(out, identifier);
	appendStringInfoChar(out, '"');
}

/* Names are made by the thousand, and a buffer is many times their size. */
static char *
take_text(StringInfo buffer)
{
	char *text = pnstrdup(buffer->data, buffer->len);

	pfree(buffer->data);
	return text;
}

char *
relation_quote(const char *identifier)
{
	StringInfoData out;

	initStringInfo(&out);
	append_quoted(&out, identifier);
	return take_text(&out);
}

/* Whether the text, without quotes, would read as one identifier or keyword. */
static bool
is_one_word(const char *text)
{
	for (const char *c = text; *c != '\0'; c++)
	{
		if (!IS_HIGHBIT_SET(*c) && !isalnum((unsigned char) *c) && *c != '_' && *c != '$')
			return false;
	}
	return true;
}

/* A name made from a longer one, which the server would cut short, ends in a hash of it instead. */
static const char *
fit_name(const char *name)
{
	int length = (int) strlen(name);

	if (length < NAMEDATALEN)
		return name;
	return psprintf("%.*s_%08x", pg_mbcliplen(name, length, NAMEDATALEN - 1 - NAME_HASH_LENGTH),
	                name, hash_bytes((const unsigned char *) name, length));
}

RelationName
relation_of_node(const Resource *node)
{
	RelationName name = {
	    .database = node->database,
	    .schema = node->schema,
	    .identifier = node->alias != NULL ? node->alias : node->name,
	};

	for (int part = 0; part < PART_COUNT; part++)
		name.unquoted[part] = !node_quotes(node, relation_part_names[part]);
	return name;
}

bool
relation_of_state(const Resource *node, RelationName *name)
{
	Value deferred = dict_get(node->properties, "defer_relation");

	*name = relation_of_node(node);
	name->database = dict_get_string(deferred, "database");
	name->schema = dict_get_string(deferred, "schema");
	name->identifier = dict_get_string(deferred, "alias");
	return !value_is_absent(deferred);
}

RelationName
relation_of_cte(const Resource *node)
{
	const char *source = dict_get_string(node->properties, "source_name");
	RelationName name = {.type = "cte"};

	/* Tables of one name in two sources are common, and a unit test may stand in for both. */
	if (node->type == RESOURCE_SOURCE && source != NULL)
		name.identifier = fit_name(psprintf(CTE_PREFIX "%s__%s", source, node->name));
	else
		name.identifier = fit_name(psprintf(CTE_PREFIX "%s", relation_of_node(node).identifier));
	name.unquoted[PART_IDENTIFIER] = is_one_word(name.identifier);
	return name;
}

const char *
relation_type_of_kind(char relkind)
{
	switch (relkind)
	{
		case RELKIND_RELATION:
		case RELKIND_PARTITIONED_TABLE:
			return "table";
		case RELKIND_VIEW:
			return "view";
		case RELKIND_MATVIEW:
			return "materialized_view";
		default:
			return NULL;
	}
}

RelationName
relation_of_oid(Oid relid)
{
	return (RelationName){
	    .database = get_database_name(MyDatabaseId),
	    .schema = get_namespace_name_or_temp(get_rel_namespace(relid)),
	    .identifier = get_rel_name(relid),
	    .type = relation_type_of_kind(get_rel_relkind(relid)),
	};
}

const char *
relation_part(const RelationName *name, NamePart part)
{
	const char *parts[PART_COUNT] = {name->database, name->schema, name->identifier};

	return parts[part];
}

const char *
relation_stored_part(const RelationName *name, NamePart part)
{
	const char *text = relation_part(name, part);

	if (text == NULL || !name->unquoted[part])
		return text;
	return downcase_identifier(text, (int) strlen(text), false, false);
}

Oid
relation_find(const RelationName *name)
{
	const char *schema = relation_stored_part(name, PART_SCHEMA);
	const char *identifier = relation_stored_part(name, PART_IDENTIFIER);

	if (identifier == NULL || strlen(identifier) >= NAMEDATALEN)
		return InvalidOid;
	if (schema == NULL || schema[0] == '\0')
		return RelnameGetRelid(identifier);
	return strlen(schema) < NAMEDATALEN ? query_find_relation(schema, identifier) : InvalidOid;
}

static void
append_name(StringInfo out, const RelationName *name)
{
	const char *separator = "";

	for (int part = 0; part < PART_COUNT; part++)
	{
		const char *text = relation_part(name, part);

		if (text == NULL || name->omitted[part])
			continue;
		appendStringInfoString(out, separator);
		if (name->unquoted[part])
			appendStringInfoString(out, text);
		else
			append_quoted(out, text);
		separator = ".";
	}
	if (name->catalog_view != NULL)
		appendStringInfo(out, "%s%s", separator, name->catalog_view);
}

char *
relation_render(const RelationName *name)
{
	StringInfoData out;

	initStringInfo(&out);
	append_name(&out, name);
	return take_text(&out);
}

static void
append_subquery_alias(StringInfo out, const char *prefix, const RelationName *name)
{
	const char *alias = fit_name(psprintf("%s%s", prefix, name->identifier));

	appendStringInfo(out, ") %s", is_one_word(alias) ? alias : relation_quote(alias));
}

void
relation_print(StringInfo out, const RelationName *name)
{
	if (name->filter != NULL)
		appendStringInfoString(out, "(select * from ");
	if (name->empty)
		appendStringInfoString(out, "(select * from ");
	append_name(out, name);
	if (name->empty)
	{
		appendStringInfoString(out, " where false limit 0");
		append_subquery_alias(out, EMPTY_ALIAS_PREFIX, name);
	}
	if (name->filter != NULL)
	{
		appendStringInfo(out, " where %s", name->filter);
		append_subquery_alias(out, FILTER_ALIAS_PREFIX, name);
	}
}

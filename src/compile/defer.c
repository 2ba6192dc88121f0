/*
 * defer.c
 *		Reading a parent from the state's environment when this one has not built it.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "catalog/pg_proc.h"
#include "compile/defer.h"
#include "utils/catcache.h"
#include "utils/syscache.h"

static bool
function_exists(const Resource *node)
{
	Oid schema = get_namespace_oid(node_schema_name(node), true);
	CatCList *named = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(node_table_name(node)));
	bool found = false;

	for (int i = 0; i < named->n_members; i++)
		found |= ((Form_pg_proc) GETSTRUCT(&named->members[i]->tuple))->pronamespace == schema;
	ReleaseSysCacheList(named);
	return found;
}

RelationName
defer_resolve(const CompileSpec *spec, const Resource *parent)
{
	const Options *options = spec->invocation->options;
	RelationName own = relation_of_node(parent);
	RelationName deferred;
	bool is_selected;

	if (!options->defer || !relation_of_state(parent, &deferred))
		return own;

	/* What the run builds counts as there, even while its tests keep it from being published. */
	is_selected = bms_is_member(parent->index, spec->selected);
	if (is_selected && command_is_run(options->command))
		return own;
	if (options->favor_state && !is_selected)
		return deferred;
	if (parent->type == RESOURCE_FUNCTION)
		return function_exists(parent) ? own : deferred;
	return OidIsValid(relation_find(&own)) ? own : deferred;
}

/*
 * compat.h
 *		The newest server API, supplied to older servers.  Dropping a version deletes its block.
 */
#ifndef XFORM_COMPAT_H
#define XFORM_COMPAT_H

/* Older servers have an ObjectClass too.  A file that needs this header includes us first. */
#if PG_VERSION_NUM < 170000
#define ObjectClass ServerObjectClass
#include "catalog/dependency.h"
#undef ObjectClass
#endif

#include "access/parallel.h"
#include "catalog/pg_class.h"
#include "catalog/pg_database.h"
#include "catalog/pg_namespace.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "postmaster/bgworker.h"
#include "tcop/pquery.h"
#include "utils/acl.h"
#include "utils/guc.h"
#include "utils/rel.h"
#include "utils/tuplesort.h"

/* From 18 a grouped query's output refers to its keys through a range table entry. */
#if PG_VERSION_NUM >= 180000
#define query_ungroup(query, node)                                                                 \
	((query)->hasGroupRTE ? flatten_group_exprs(NULL, query, node) : (node))
#define query_forget_group_entry(query) ((query)->hasGroupRTE = false)
#define rte_group_expressions(rte) ((rte)->groupexprs)
#else
#define query_ungroup(query, node) (node)
#define query_forget_group_entry(query) ((void) 0)
#define rte_group_expressions(rte) ((List *) NIL)
#define ExecutorRun(query, direction, count) ExecutorRun(query, direction, count, true)
#define PortalRun(portal, count, top_level, dest, altdest, completion)                             \
	PortalRun(portal, count, top_level, true, dest, altdest, completion)
#define populate_compact_attribute(columns, index) ((void) 0)
#endif

#if PG_VERSION_NUM >= 160000
#include "varatt.h"

/* From 16 a query lists its relations again for permission checks. */
#define query_forget_permissions(query) ((query)->rteperminfos = NIL)
#else
#include "access/attmap.h"

#define query_forget_permissions(query) ((void) 0)
#define build_attrmap_by_name(from, to, missing_ok) build_attrmap_by_name(from, to)
#define member_can_set_role is_member_of_role
#define tuplesort_getdatum(state, forward, copy, value, is_null, abbreviation)                     \
	tuplesort_getdatum(state, forward, value, is_null, abbreviation)
#define check_can_set_role check_is_member_of_role
#define RelationAssumeNewRelfilelocator RelationAssumeNewRelfilenode
#define rd_newRelfilelocatorSubid rd_newRelfilenodeSubid
#define rd_firstRelfilelocatorSubid rd_firstRelfilenodeSubid

static inline bool
object_ownercheck(Oid catalog, Oid object, Oid role)
{
	Assert(catalog == RelationRelationId);
	return pg_class_ownercheck(object, role);
}

static inline AclResult
object_aclcheck(Oid catalog, Oid object, Oid role, AclMode mode)
{
	if (catalog == DatabaseRelationId)
		return pg_database_aclcheck(object, role, mode);
	Assert(catalog == NamespaceRelationId);
	return pg_namespace_aclcheck(object, role, mode);
}
#endif

/* Connects a background worker as a role that need not have LOGIN. */
#if PG_VERSION_NUM >= 170000
static inline void
worker_connect_as(Oid database, Oid role, bool is_superuser)
{
	BackgroundWorkerInitializeConnectionByOid(database, role, BGWORKER_BYPASS_ROLELOGINCHECK);
}
#else
#include "access/xact.h"

/* Only parallel workers are spared the LOGIN check, so this starts as they do. */
static inline void
worker_connect_as(Oid database, Oid role, bool is_superuser)
{
	InitializingParallelWorker = true;
	SetAuthenticatedUserId(role, is_superuser);
	SetSessionAuthorization(role, is_superuser);
	SetCurrentRoleId(InvalidOid, is_superuser);
	BackgroundWorkerInitializeConnectionByOid(database, role, 0);
	InitializingParallelWorker = false;

	StartTransactionCommand();
	SetConfigOption("session_authorization", GetUserNameFromId(role, false), PGC_BACKEND,
	                PGC_S_OVERRIDE);
	CommitTransactionCommand();
}
#endif

#endif

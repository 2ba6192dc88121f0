/*
 * snapshot_capture.c
 *		The trigger that queues each change to a snapshot's source.
 *
 * It runs in other people's transactions, so it does little: no SQL and no index.  Values are kept
 * as text, which outlives changes to the source's columns, and a dump.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "commands/sequence.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/float.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

PG_FUNCTION_INFO_V1(xform_capture_change);

/* Of xform.stored_changes. */
enum
{
	CHANGE_SNAPSHOT,
	CHANGE_POSITION,
	CHANGE_TRANSACTION_POSITION,
	CHANGE_CHANGED_AT,
	CHANGE_COLUMN_NAMES,
	CHANGE_OLD_VALUES,
	CHANGE_NEW_VALUES,
	CHANGE_COLUMN_COUNT
};

/* Kept for the length of a statement.  Arrays go by attribute number; dropped columns are NULL. */
typedef struct Capture
{
	Oid queue;
	Oid positions;
	Datum column_names;
	FmgrInfo outputs[FLEXIBLE_ARRAY_MEMBER];
} Capture;

static Datum
text_array(Datum *items, bool *nulls, int count)
{
	return PointerGetDatum(
	    construct_md_array(items, nulls, 1, &count, &(int){1}, TEXTOID, -1, false, TYPALIGN_INT));
}

static Capture *
capture_create(TupleDesc columns)
{
	Capture *capture = palloc(sizeof(Capture) + sizeof(FmgrInfo) * columns->natts);
	Oid schema = get_namespace_oid("xform", false);
	Datum *names = palloc0(sizeof(Datum) * columns->natts);
	bool *dropped = palloc(sizeof(bool) * columns->natts);

	capture->queue = get_relname_relid("stored_changes", schema);
	capture->positions = get_relname_relid("stored_changes_position_seq", schema);
	for (int i = 0; i < columns->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(columns, i);
		Oid output;

		dropped[i] = column->attisdropped;
		if (dropped[i])
			continue;
		names[i] = CStringGetTextDatum(NameStr(column->attname));
		getTypeOutputInfo(column->atttypid, &output, &(bool){false});
		fmgr_info(output, &capture->outputs[i]);
	}
	capture->column_names = text_array(names, dropped, columns->natts);
	return capture;
}

static Datum
row_image(Capture *capture, TupleTableSlot *row)
{
	TupleDesc columns = row->tts_tupleDescriptor;
	Datum *texts = palloc0(sizeof(Datum) * columns->natts);
	bool *nulls = palloc(sizeof(bool) * columns->natts);

	slot_getallattrs(row);
	for (int i = 0; i < columns->natts; i++)
	{
		nulls[i] = row->tts_isnull[i] || TupleDescAttr(columns, i)->attisdropped;
		if (!nulls[i])
			texts[i] =
			    CStringGetTextDatum(OutputFunctionCall(&capture->outputs[i], row->tts_values[i]));
	}
	return text_array(texts, nulls, columns->natts);
}

static void
pin_setting(const char *name, const char *value)
{
	set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
}

/* The text must read back the same in any session.  Returns a level to undo, or 0. */
static int
pin_output_styles(void)
{
	int nest_level;

	if (DateStyle == USE_ISO_DATES && IntervalStyle == INTSTYLE_POSTGRES && extra_float_digits > 0)
		return 0;
	nest_level = NewGUCNestLevel();
	pin_setting("DateStyle", "ISO");
	pin_setting("IntervalStyle", "postgres");
	pin_setting("extra_float_digits", "1");
	return nest_level;
}

/* Unlike a transaction id, this cannot recur after a restore. */
static int64
transaction_position(int64 position)
{
	static FullTransactionId transaction;
	static int64 first_position;

	if (!FullTransactionIdEquals(transaction, GetTopFullTransactionId()))
	{
		transaction = GetTopFullTransactionId();
		first_position = position;
	}
	return first_position;
}

static void
enqueue(const Capture *capture, Oid snapshot, Datum old_values, Datum new_values)
{
	Relation queue = table_open(capture->queue, RowExclusiveLock);
	int64 position = nextval_internal(capture->positions, false);
	Datum values[CHANGE_COLUMN_COUNT] = {
	    [CHANGE_SNAPSHOT] = ObjectIdGetDatum(snapshot),
	    [CHANGE_POSITION] = Int64GetDatum(position),
	    [CHANGE_TRANSACTION_POSITION] = Int64GetDatum(transaction_position(position)),
	    [CHANGE_CHANGED_AT] = TimestampTzGetDatum(GetCurrentTimestamp()),
	    [CHANGE_COLUMN_NAMES] = capture->column_names,
	    [CHANGE_OLD_VALUES] = old_values,
	    [CHANGE_NEW_VALUES] = new_values,
	};
	bool nulls[CHANGE_COLUMN_COUNT] = {
	    [CHANGE_OLD_VALUES] = old_values == 0, [CHANGE_NEW_VALUES] = new_values == 0};

	simple_heap_insert(queue, heap_form_tuple(RelationGetDescr(queue), values, nulls));
	table_close(queue, NoLock);
}

/*
 * The snapshot is the table that the constraint trigger references.  Naming a table there takes the
 * TRIGGER privilege on it, so nobody can queue changes for a snapshot that is not theirs.
 */
Datum
xform_capture_change(PG_FUNCTION_ARGS)
{
	const TriggerData *event = (TriggerData *) fcinfo->context;
	Capture *capture = fcinfo->flinfo->fn_extra;
	Datum old_values = 0;
	Datum new_values = 0;
	int nest_level;

	if (!CALLED_AS_TRIGGER(fcinfo) || !OidIsValid(event->tg_trigger->tgconstrrelid))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
		        errmsg("this function can only be called as a constraint trigger"));
	if (capture == NULL)
	{
		MemoryContext memory = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);

		capture = fcinfo->flinfo->fn_extra = capture_create(RelationGetDescr(event->tg_relation));
		MemoryContextSwitchTo(memory);
	}

	nest_level = pin_output_styles();
	if (TRIGGER_FIRED_BY_INSERT(event->tg_event))
		new_values = row_image(capture, event->tg_trigslot);
	else
		old_values = row_image(capture, event->tg_trigslot);
	if (TRIGGER_FIRED_BY_UPDATE(event->tg_event))
		new_values = row_image(capture, event->tg_newslot);
	if (nest_level > 0)
		AtEOXact_GUC(true, nest_level);

	if (old_values == 0 || new_values == 0 || !datumIsEqual(old_values, new_values, false, -1))
		enqueue(capture, event->tg_trigger->tgconstrrelid, old_values, new_values);
	return PointerGetDatum(NULL);
}

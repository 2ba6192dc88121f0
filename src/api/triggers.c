/*
 * triggers.c
 *		Writing through the views xform.projects, files, targets, models and schedules.
 *
 * A view's WHERE clause does not filter inserts, so each trigger opens the project, which checks
 * the user's rights.
 */
#include "postgres.h"

#include "commands/trigger.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/rel.h"

#include "base/datum.h"
#include "catalog/files.h"
#include "catalog/schedule.h"
#include "catalog/target.h"
#include "run/schedule.h"

PG_FUNCTION_INFO_V1(xform_write_project);
PG_FUNCTION_INFO_V1(xform_write_file);
PG_FUNCTION_INFO_V1(xform_write_target);
PG_FUNCTION_INFO_V1(xform_write_model);
PG_FUNCTION_INFO_V1(xform_write_schedule);

/* The rows are dicts; an insert's old row and a delete's new row are undefined. */
typedef struct Change
{
	Value old;
	Value new;
	TupleDesc columns;
} Change;

static Change
read_change(FunctionCallInfo fcinfo)
{
	const TriggerData *trigger = (const TriggerData *) fcinfo->context;
	Change change = {0};
	Value row;

	if (!CALLED_AS_TRIGGER(fcinfo) || !TRIGGER_FIRED_INSTEAD(trigger->tg_event))
		elog(ERROR, "not called as an INSTEAD OF trigger");
	change.columns = RelationGetDescr(trigger->tg_relation);
	row = datum_row_to_value(trigger->tg_trigtuple, change.columns);

	if (TRIGGER_FIRED_BY_INSERT(trigger->tg_event))
		change.new = row;
	else
		change.old = row;
	if (TRIGGER_FIRED_BY_UPDATE(trigger->tg_event))
		change.new = datum_row_to_value(trigger->tg_newtuple, change.columns);
	return change;
}

static Datum
changed_row(const Change *change)
{
	return PointerGetDatum(datum_row_from_value(
	    value_is_absent(change->new) ? change->old : change->new, change->columns));
}

static const char *
required_text(Value row, const char *column)
{
	const char *text = dict_get_string(row, column);

	if (text == NULL)
		ereport(ERROR, errcode(ERRCODE_NOT_NULL_VIOLATION),
		        errmsg("column \"%s\" cannot be null", column));
	return text;
}

static Oid
owner_in(Value row)
{
	const char *owner = dict_get_string(row, "owner");
	Oid role;

	if (owner == NULL)
		return GetUserId();
	role = DatumGetObjectId(DirectFunctionCall1(regrolein, CStringGetDatum(owner)));

	/* A regrole may be any number; this raises unless it is a role's. */
	GetUserNameFromId(role, false);
	return role;
}

Datum
xform_write_project(PG_FUNCTION_ARGS)
{
	Change change = read_change(fcinfo);

	required_text(change.new, "name");
	if (value_is_absent(change.old))
		project_create(change.new, owner_in(change.new));
	else
	{
		Project project = project_open(required_text(change.old, "name"));

		/* Not by default: whoever edits an orphaned project may be a superuser. */
		required_text(change.new, "owner");
		project_update(&project, change.new, owner_in(change.new));
	}
	return changed_row(&change);
}

/* A NULL path stands for no file.  False if the file is not one to store. */
static bool
replace_file(const char *old_path, const char *new_path, const char *content)
{
	Project project = project_open_or_create(NULL);
	/* COPY reads an empty file as NULL. */
	ProjectFile file = {.path = new_path, .content = content ? content : ""};

	if (new_path)
	{
		if (old_path && strcmp(old_path, new_path) != 0 && files_exists(&project, new_path))
			ereport(ERROR, errcode(ERRCODE_DUPLICATE_FILE),
			        errmsg("cannot rename \"%s\" to \"%s\", which exists", old_path, new_path));
		project_file_check_content(file.path, file.content, strlen(file.content));
		if (!files_put(&project, &file))
			return false;
	}
	if (old_path && (new_path == NULL || strcmp(old_path, new_path) != 0))
		files_delete(&project, old_path);
	return true;
}

/* Stores the change's new row as the file at that path, with its content in the given column. */
static Datum
write_file(Change *change, const char *new_path, const char *content_column)
{
	if (new_path)
	{
		new_path = project_file_normalize_path(new_path);
		dict_set(change->new, "path", value_string(new_path));
	}
	if (!replace_file(dict_get_string(change->old, "path"), new_path,
	                  dict_get_string(change->new, content_column)))
		return PointerGetDatum(NULL);
	return changed_row(change);
}

Datum
xform_write_file(PG_FUNCTION_ARGS)
{
	Change change = read_change(fcinfo);

	return write_file(
	    &change, value_is_absent(change.new) ? NULL : required_text(change.new, "path"), "content");
}

/* A model's other columns follow from the project's files, so there is nowhere to put them. */
static void
check_only_code_is_set(const Change *change)
{
	dict_each(column, change->new)
	{
		const char *name = column->key.string;
		Value old = dict_get(change->old, name);

		if (strcmp(name, "name") != 0 && strcmp(name, "sql") != 0 &&
		    !value_equals(value_is_absent(old) ? NONE : old, column->value))
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			        errmsg("cannot write column \"%s\" of xform.models", name),
			        errhint("Write name and sql; the SQL can call config()."));
	}
}

static const char *
model_path(const Change *change)
{
	const char *name = required_text(change->new, "name");
	const char *old_path = dict_get_string(change->old, "path");
	char *folder = pstrdup(old_path ? old_path : "models/");

	if (value_equals(dict_get(change->old, "name"), value_string(name)))
		return old_path;
	if (*name == '\0' || strpbrk(name, "/\\"))
		ereport(ERROR, errcode(ERRCODE_INVALID_NAME),
		        errmsg("\"%s\" cannot be the name of a model", name),
		        errhint("To choose its folder, insert the file into xform.files."));
	if (old_path)
		get_parent_directory(folder);
	return psprintf("%s/%s.sql", *folder ? folder : ".", name);
}

Datum
xform_write_model(PG_FUNCTION_ARGS)
{
	Change change = read_change(fcinfo);

	check_only_code_is_set(&change);
	return write_file(&change, value_is_absent(change.new) ? NULL : model_path(&change), "sql");
}

Datum
xform_write_target(PG_FUNCTION_ARGS)
{
	Change change = read_change(fcinfo);
	Project project;

	if (!value_is_absent(change.old))
	{
		project = project_open(required_text(change.old, "project"));
		target_delete(&project, required_text(change.old, "name"));
	}
	if (!value_is_absent(change.new))
	{
		project = project_open_or_create(dict_get_string(change.new, "project"));
		change.new = target_insert(&project, change.new);
	}
	return changed_row(&change);
}

Datum
xform_write_schedule(PG_FUNCTION_ARGS)
{
	Change change = read_change(fcinfo);
	Project project = project_open(required_text(change.old, "project"));

	if (value_is_absent(change.new))
		schedule_delete(project.name, required_text(change.old, "name"));
	else
		change.new = schedule_redefine(&project, change.old, change.new);
	return changed_row(&change);
}

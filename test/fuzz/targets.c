/*
 * targets.c
 *		What each fuzzer does with its input.  An error is a fine answer; a crash or a hang is not.
 */
#include "common/runtime.h"

#include "common/cron.h"
#include "common/csv.h"
#include "common/options.h"
#include "host.h"
#include "jinja/jinja.h"
#include "value/datetime.h"
#include "value/decimal.h"
#include "value/json.h"
#include "value/set.h"
#include "value/yaml.h"

static const Place start = {"input", 1};

static void
require(bool holds)
{
	if (!holds)
		abort();
}

static Value
call_return(Render *render, const Value *args)
{
	render_return(render, args[0]);
	return NONE;
}

static Value
resolve(void *names, const char *name)
{
	return dict_get(*(Value *) names, name);
}

/* Beside the input's own macros, a template gets values that it has no other way to make. */
static void
fuzz_jinja(const char *text)
{
	static const Builtin return_row = {"return", "value", call_return};
	size_t variant = strlen(text) % 3;
	Value names = value_dict();
	Render *render = render_create((RenderSettings){resolve, &names, variant == 1});
	SourceMap map = {0};
	int count;
	const TemplateBlock *blocks = template_find_blocks(text, start, &count);
	Value output;

	dict_set(names, "return", value_builtin(&return_row));
	dict_set(names, "s", value_set(value_string("ab")));
	dict_set(names, "d", value_decimal("-12.50"));
	dict_set(names, "t", value_datetime(0, zone_named("any")));
	dict_set(names, "p", value_timedelta(1, 1));
	for (const TemplateBlock *block = blocks; block < blocks + count; block++)
	{
		if (block->macro != NULL)
			dict_set(names, block->name, value_macro(block));
	}

	if (variant == 2)
		value_to_repr(render_template_native(render, template_parse(text, start)));
	else
	{
		output = render_template(render, template_parse(text, start), &map);
		source_map_find(&map, output.string, (int) output.length);
	}
}

static void
fuzz_json(const char *text)
{
	Value value = value_from_json(text);

	if (value.kind != VALUE_UNDEFINED)
		require(value_from_json(value_to_json(value, (JsonStyle){0})).kind == value.kind);
}

/* What is read must reach a worker unchanged. */
static void
fuzz_yaml(const char *text)
{
	Value value = value_from_yaml(text, start.path);
	StringInfoData packed;

	initStringInfo(&packed);
	fuzz_must_succeed = true;
	value_pack(&packed, value);
	require(strcmp(value_to_repr(value_unpack(&packed)), value_to_repr(value_copy(value))) == 0);
	fuzz_must_succeed = false;
	value_to_yaml(value, true);
}

static void
fuzz_csv(const char *text)
{
	CsvReader *reader = csv_open(text, start, strlen(text) % 4 == 0 ? ";" : NULL);

	while (csv_next_row(reader))
	{
		for (int i = 0; i < reader->column_count; i++)
			require(strlen(reader->fields[i]) <= strlen(text));
	}
}

/* History keeps a run's command as text, from which a retry must get the same options. */
static void
fuzz_command_line(const char *text)
{
	const char *line = options_to_command_line(options_from_command_line(text));

	fuzz_must_succeed = true;
	require(strcmp(options_to_command_line(options_from_command_line(line)), line) == 0);
}

static void
fuzz_cron(const char *text)
{
	Cron cron = cron_parse(text);
	int64 now = 1800000000 + (int64) strlen(text) * 654321;
	int64 next = cron_next(&cron, "any", now);

	require(next == -1 || next > now);
}

FuzzTarget
fuzz_target_named(const char *name)
{
	static const struct
	{
		const char *name;
		FuzzTarget run;
	} targets[] = {
	    {"jinja", fuzz_jinja}, {"json", fuzz_json},         {"yaml", fuzz_yaml},
	    {"csv", fuzz_csv},     {"selector", fuzz_selector}, {"command_line", fuzz_command_line},
	    {"cron", fuzz_cron},
	};

	for (size_t i = 0; name != NULL && i < lengthof(targets); i++)
	{
		if (strcmp(targets[i].name, name) == 0)
			return targets[i].run;
	}
	return NULL;
}

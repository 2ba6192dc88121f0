/*
 * yaml_write.c
 *		Writing values through libyaml's emitter, in the style of PyYAML's safe_dump().
 */
#include "common/runtime.h"

#include <math.h>
#include <yaml.h>

#include "value/datetime.h"
#include "value/number.h"
#include "value/set.h"
#include "value/text.h"
#include "value/yaml.h"
#include "value/yaml_scalar.h"

/* libyaml uses malloc, so this lives where a callback can release it after an error. */
typedef struct YamlWriter
{
	yaml_emitter_t emitter;
	StringInfoData out;
	bool sort_keys;
} YamlWriter;

static void write_node(YamlWriter *writer, Value value);

static void
release_writer(void *arg)
{
	yaml_emitter_delete(&((YamlWriter *) arg)->emitter);
}

/* An error may jump out of here: the emitter owns all its memory meanwhile, and is only deleted. */
static int
collect_output(void *out, unsigned char *bytes, size_t size)
{
	appendBinaryStringInfo(out, (const char *) bytes, (int) size);
	return 1;
}

/* The emitter takes over the event. */
static void
emit(YamlWriter *writer, yaml_event_t *event, int initialized)
{
	if (!initialized || !yaml_emitter_emit(&writer->emitter, event))
		runtime_raise(FAULT_VALUE, "could not write YAML: %s",
		              writer->emitter.problem != NULL ? writer->emitter.problem : "out of memory");
}

static void
write_scalar(YamlWriter *writer, Value text, bool may_be_plain)
{
	yaml_event_t event;

	emit(writer, &event,
	     yaml_scalar_event_initialize(&event, NULL, NULL, (yaml_char_t *) text.string,
	                                  (int) text.length, may_be_plain, true,
	                                  YAML_ANY_SCALAR_STYLE));
}

/* Without quotes, would the string be read as a string? */
static bool
reads_as_itself(Value string)
{
	return yaml_resolve_scalar(string).kind == VALUE_STRING && strcmp(string.string, "<<") != 0 &&
	       strcmp(string.string, "=") != 0;
}

static Value
float_text(Value number)
{
	Value text = value_to_string(number);

	if (!isfinite(number.real))
		return value_string(isnan(number.real) ? ".nan" : number.real > 0 ? ".inf" : "-.inf");
	if (strchr(text.string, '.') == NULL)
		return string_replace(text, value_string("e"), value_string(".0e"), 1);
	return text;
}

static void
write_sequence(YamlWriter *writer, Value sequence)
{
	yaml_event_t event;

	emit(writer, &event,
	     yaml_sequence_start_event_initialize(&event, NULL, NULL, true, YAML_BLOCK_SEQUENCE_STYLE));
	list_each(item, sequence)
		write_node(writer, *item);
	emit(writer, &event, yaml_sequence_end_event_initialize(&event));
}

/* PyYAML leaves keys in their order if they cannot be compared. */
static bool
can_sort(Value keys)
{
	list_each(key, keys)
		if (value_is_number(*key) ? !value_is_number(list_items(keys)[0])
		                          : value_type_name(*key) != value_type_name(list_items(keys)[0]))
			return false;
	return true;
}

/* A set is a tagged mapping whose values are null. */
static void
write_mapping(YamlWriter *writer, Value mapping)
{
	bool is_set = mapping.kind != VALUE_DICT;
	Value keys = value_to_list(mapping);
	yaml_event_t event;

	if (writer->sort_keys && can_sort(keys))
		list_sort_by(keys, UNDEFINED, false);
	emit(writer, &event,
	     yaml_mapping_start_event_initialize(
	         &event, NULL, is_set ? (yaml_char_t *) "tag:yaml.org,2002:set" : NULL, !is_set,
	         YAML_BLOCK_MAPPING_STYLE));
	list_each(key, keys)
	{
		write_node(writer, *key);
		write_node(writer, is_set ? NONE : value_get_item(mapping, *key));
	}
	emit(writer, &event, yaml_mapping_end_event_initialize(&event));
}

static void
write_node(YamlWriter *writer, Value value)
{
	runtime_check_stack();
	runtime_check_interrupts();
	if (value.kind == VALUE_STRING)
		write_scalar(writer, value, reads_as_itself(value));
	else if (value_is_sequence(value))
		write_sequence(writer, value);
	else if (value.kind == VALUE_DICT || value_as_object(value, &set_class))
		write_mapping(writer, value);
	else if (value.kind == VALUE_NONE)
		write_scalar(writer, value_string("null"), true);
	else if (value.kind == VALUE_BOOL)
		write_scalar(writer, value_string(value.boolean ? "true" : "false"), true);
	else if (value.kind == VALUE_FLOAT)
		write_scalar(writer, float_text(value), true);
	else if (value_is_number(value) || value_as_object(value, &date_class) ||
	         value_as_object(value, &datetime_class))
		write_scalar(writer, value_to_string(value), true);
	else if (value.kind == VALUE_OBJECT && value.object->class->to_plain != NULL)
		write_node(writer, value.object->class->to_plain(value.object));
	else
		value_raise_expected(value, "a value that YAML can hold");
}

char *
value_to_yaml(Value value, bool sort_keys)
{
	YamlWriter *writer = palloc0(sizeof(YamlWriter));
	bool is_open_ended;
	yaml_event_t event;

	writer->sort_keys = sort_keys;
	initStringInfo(&writer->out);
	runtime_on_free(release_writer, writer);
	if (!yaml_emitter_initialize(&writer->emitter))
		runtime_raise(FAULT_LIMIT, "out of memory");
	yaml_emitter_set_output(&writer->emitter, collect_output, &writer->out);

	emit(writer, &event, yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING));
	emit(writer, &event, yaml_document_start_event_initialize(&event, NULL, NULL, NULL, true));
	write_node(writer, value);

	/* PyYAML marks the end of a document that is one plain scalar. */
	is_open_ended = value.kind == VALUE_STRING
	                    ? writer->emitter.scalar_data.style == YAML_PLAIN_SCALAR_STYLE
	                    : !value_is_iterable(value);
	emit(writer, &event, yaml_document_end_event_initialize(&event, !is_open_ended));
	emit(writer, &event, yaml_stream_end_event_initialize(&event));
	release_writer(writer);
	return writer->out.data;
}

/*
 * globals.c
 *		dict(), namespace(), cycler(), joiner() and lipsum().
 */
#include "common/runtime.h"

#include "jinja/builtins/builtins.h"
#include "jinja/render.h"
#include "value/draft.h"
#include "value/number.h"
#include "value/text.h"

typedef struct Namespace
{
	Object object;
	Value attributes;
} Namespace;

typedef struct Cycler
{
	Object object;
	Value items;
	int position;
} Cycler;

typedef struct Joiner
{
	Object object;
	Value separator;
	bool is_used;
} Joiner;

static Value
global_dict(Render *render, const Value *args)
{
	Value source;
	Value dict;

	if (list_count(args[0]) == 0)
		return args[1];
	if (list_count(args[0]) > 1)
		runtime_raise(FAULT_TYPE, "a dict is made from at most 1 positional argument, not %d",
		              list_count(args[0]));
	source = list_items(args[0])[0];
	dict = dict_copy(value_to_dict(value_is_mapping(source) ? source : value_to_list(source)));
	dict_update(dict, args[1]);
	return dict;
}

static Value
namespace_get_attribute(Object *self, const char *name)
{
	const Namespace *namespace = (Namespace *) self;

	return draft_finish(dict_get(namespace->attributes, name));
}

static void
namespace_repr(StringInfo out, Object *self)
{
	appendStringInfoString(out, "<Namespace ");
	value_repr(out, ((Namespace *) self)->attributes);
	appendStringInfoChar(out, '>');
}

static const ObjectClass namespace_class = {
    .name = "Namespace",
    .get_attribute = namespace_get_attribute,
    .repr = namespace_repr,
};

Value
namespace_read_draft(Value namespace, const char *name)
{
	const Namespace *object = value_as_object(namespace, &namespace_class);

	return object != NULL ? dict_get(object->attributes, name) : UNDEFINED;
}

void
namespace_assign(Value namespace, const char *name, Value value)
{
	const Namespace *object = value_as_object(namespace, &namespace_class);

	if (object == NULL)
		runtime_raise_with_hint(FAULT_TYPE, "Only a namespace() has attributes that can be set.",
		                        "cannot assign to attribute \"%s\" of %s", name,
		                        value_type_name(namespace));
	draft_let_go(dict_get(object->attributes, name));
	dict_set(object->attributes, name, value);
}

static Value
global_namespace(Render *render, const Value *args)
{
	Namespace *namespace = object_create(&namespace_class, sizeof(Namespace));

	namespace->attributes = global_dict(render, args);
	return value_object(&namespace->object);
}

static Value
cycler_get_attribute(Object *self, const char *name)
{
	const Cycler *cycler = (Cycler *) self;

	if (strcmp(name, "current") == 0)
		return list_items(cycler->items)[cycler->position];
	if (strcmp(name, "items") == 0)
		return cycler->items;
	return strcmp(name, "pos") == 0 ? value_int(cycler->position) : UNDEFINED;
}

static Value
cycler_next(Render *render, const Value *args)
{
	Cycler *cycler = (Cycler *) args[0].object;
	Value current = list_items(cycler->items)[cycler->position];

	cycler->position = (cycler->position + 1) % list_count(cycler->items);
	return current;
}

static Value
cycler_reset(Render *render, const Value *args)
{
	((Cycler *) args[0].object)->position = 0;
	return NONE;
}

static Value
global_cycler(Render *render, const Value *args)
{
	static const Builtin methods[] = {
	    {"next", "self", cycler_next},
	    {"reset", "self", cycler_reset},
	    {NULL},
	};
	static const ObjectClass class = {"Cycler", methods, .get_attribute = cycler_get_attribute};
	Cycler *cycler = object_create(&class, sizeof(Cycler));

	if (list_count(args[0]) == 0)
		runtime_raise(FAULT_TYPE, "cycler() needs at least one item");
	cycler->items = args[0];
	return value_object(&cycler->object);
}

static Value
joiner_call(Render *render, Object *self, const Arguments *arguments)
{
	Joiner *joiner = (Joiner *) self;
	Value text = joiner->is_used ? joiner->separator : value_string("");

	if (arguments->count > 0 || dict_count(arguments->keywords) > 0)
		runtime_raise(FAULT_TYPE, "a joiner takes no arguments");
	joiner->is_used = true;
	return text;
}

static Value
global_joiner(Render *render, const Value *args)
{
	static const ObjectClass class = {"Joiner", .call = joiner_call};
	Joiner *joiner = object_create(&class, sizeof(Joiner));

	joiner->separator = args[0];
	return value_object(&joiner->object);
}

static void
append_filler_paragraph(StringInfo out, int64 word_count)
{
	static const char *const words[] = {"lorem", "ipsum", "dolor", "sit",   "amet", "elit",
	                                    "sed",   "magna", "enim",  "minim", "quis", "nisi"};
	const int64 sentence_length = 12;

	for (int64 i = 0; i < word_count; i++)
	{
		const char *word = words[random_below(lengthof(words))];
		bool ends_sentence = (i + 1) % sentence_length == 0 || i + 1 == word_count;

		runtime_check_interrupts();
		appendStringInfo(out, "%s%c%s%s", i > 0 ? " " : "",
		                 i % sentence_length == 0 ? pg_ascii_toupper(word[0]) : word[0], word + 1,
		                 ends_sentence ? "." : "");
	}
}

static Value
global_lipsum(Render *render, const Value *args)
{
	int64 paragraphs = value_to_index(args[0]);
	bool is_html = value_is_true(args[1]);
	int64 fewest = Max(0, value_to_index(args[2]));
	int64 limit = value_to_index(args[3]);
	Output output = output_start();

	if (fewest >= limit)
		runtime_raise(FAULT_VALUE, "lipsum() needs \"min\" to be less than \"max\"");
	for (int64 i = 0; i < paragraphs; i++)
	{
		runtime_check_interrupts();
		if (i > 0)
			appendStringInfoString(&output.text, is_html ? "\n" : "\n\n");
		appendStringInfoString(&output.text, is_html ? "<p>" : "");
		append_filler_paragraph(&output.text, fewest + random_below(limit - fewest));
		appendStringInfoString(&output.text, is_html ? "</p>" : "");
	}
	return with_marks(output_finish(&output), is_html ? VALUE_MARKUP : 0);
}

const Builtin helper_globals[] = {
    {"dict", "*args, **kwargs", global_dict},
    {"namespace", "*args, **kwargs", global_namespace},
    {"cycler", "*items", global_cycler},
    {"joiner", "sep=', '", global_joiner},
    {"lipsum", "n=5, html=true, min=20, max=100", global_lipsum},
    {NULL},
};

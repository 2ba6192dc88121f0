/*
 * builtin.c
 *		Calling functions written in C: the one place where their arguments are bound.
 */
#include "common/runtime.h"

#include "jinja/lexer.h"
#include "jinja/literal.h"
#include "jinja/render.h"

#define MAX_PARAMETERS 24
#define SIGNATURE_BUCKETS 509

typedef enum ParameterKind
{
	PARAMETER_REQUIRED,
	PARAMETER_OPTIONAL,
	PARAMETER_REST,   /* *name */
	PARAMETER_OPTIONS /* **name */
} ParameterKind;

typedef struct Parameter
{
	ParameterKind kind;
	const char *name;
	Value fallback; /* of a list, tuple or dict, only the kind: each call gets an empty one */
} Parameter;

/* Parsed on first use and kept for the life of the process, as the tables of rows are. */
typedef struct Signature
{
	const char *text;
	struct Signature *next; /* in its bucket */
	int count;
	int positional_count;
	bool is_simple; /* has neither *rest nor **options */
	Parameter parameters[FLEXIBLE_ARRAY_MEMBER];
} Signature;

typedef struct Function
{
	Object object;
	const Builtin *builtin;
	Value self; /* undefined unless it is a method */
} Function;

static Signature *signatures[SIGNATURE_BUCKETS];

static void *
lasting_copy(const void *bytes, Size size)
{
	void *copy = malloc(size);

	if (copy == NULL)
		runtime_raise(FAULT_LIMIT, "out of memory");
	return memcpy(copy, bytes, size);
}

static const char *
lasting_string(Value string)
{
	return lasting_copy(string.string, string.length + 1);
}

static Value
read_default(const char **cursor)
{
	const char *start = *cursor;
	char *text;
	Value value;

	*cursor = *start == '\'' ? literal_skip_string(start) : start + strcspn(start, ",");
	text = pnstrdup(start, *cursor - start);

	/* none, true and false are Python's in lower case, and "undefined" is no literal. */
	text[0] = (char) pg_ascii_toupper((unsigned char) text[0]);
	value = literal_evaluate(text);
	if (value.kind == VALUE_STRING)
		value.string = lasting_string(value);
	return value;
}

static Parameter
read_parameter(const char **cursor)
{
	size_t stars = strspn(*cursor, "*");
	Value name = value_string_copy(*cursor + stars, strcspn(*cursor + stars, "=,"));
	Parameter parameter = {.name = lasting_string(name)};

	*cursor += stars + name.length;
	if (stars > 0)
		parameter.kind = stars == 1 ? PARAMETER_REST : PARAMETER_OPTIONS;
	else if (**cursor == '=')
	{
		(*cursor)++;
		parameter.kind = PARAMETER_OPTIONAL;
		parameter.fallback = read_default(cursor);
	}
	*cursor += strspn(*cursor, ", ");
	return parameter;
}

static Signature *
parse_signature(const char *text)
{
	Signature *signature = palloc0(sizeof(Signature) + MAX_PARAMETERS * sizeof(Parameter));

	signature->text = text;
	signature->is_simple = true;
	while (*text != '\0')
	{
		Parameter parameter = read_parameter(&text);

		if (signature->count == MAX_PARAMETERS)
			runtime_raise(FAULT_LIMIT, "signature \"%s\" is too long", signature->text);
		signature->parameters[signature->count++] = parameter;
		signature->is_simple &= parameter.kind < PARAMETER_REST;
		signature->positional_count += signature->is_simple;
	}
	return lasting_copy(signature, sizeof(Signature) + signature->count * sizeof(Parameter));
}

static const Signature *
signature_of(const Builtin *builtin)
{
	Signature **bucket = &signatures[(uintptr_t) builtin->signature % SIGNATURE_BUCKETS];
	Signature *signature = *bucket;

	while (signature != NULL && signature->text != builtin->signature)
		signature = signature->next;
	if (signature == NULL)
	{
		signature = parse_signature(builtin->signature);
		signature->next = *bucket;
		*bucket = signature;
	}
	return signature;
}

static bool
has_parameter_of_kind(const Signature *signature, ParameterKind kind)
{
	for (int i = signature->positional_count; i < signature->count; i++)
	{
		if (signature->parameters[i].kind == kind)
			return true;
	}
	return false;
}

/* The position of the named parameter, or -1. */
static int
find_parameter(const Signature *signature, const char *name)
{
	for (int i = 0; i < signature->count; i++)
	{
		const Parameter *parameter = &signature->parameters[i];

		if (parameter->kind < PARAMETER_REST && strcmp(parameter->name, name) == 0)
			return i;
	}
	return -1;
}

static NO_RETURN void
raise_unexpected_keyword(const Builtin *builtin, const Signature *signature, const char *keyword)
{
	Suggestion suggestion = {.wanted = keyword};

	if (find_parameter(signature, keyword) >= 0)
		runtime_raise(FAULT_TYPE, "%s() got two values for argument \"%s\"", builtin->name,
		              keyword);
	for (int i = 0; i < signature->count; i++)
		suggestion_offer(&suggestion, signature->parameters[i].name);
	runtime_raise_with_hint(FAULT_TYPE, suggestion_hint(&suggestion),
	                        "%s() takes no keyword argument \"%s\"", builtin->name, keyword);
}

/* The keywords that no parameter after the given ones takes: a dict for **options, or an error. */
static Value
spare_keywords(const Builtin *builtin, const Signature *signature, Value keywords, int given)
{
	Value spare = has_parameter_of_kind(signature, PARAMETER_OPTIONS) ? value_dict() : UNDEFINED;

	dict_each(entry, keywords)
	{
		if (find_parameter(signature, entry->key.string) >= given)
			continue;
		if (spare.kind == VALUE_UNDEFINED)
			raise_unexpected_keyword(builtin, signature, entry->key.string);
		dict_put(spare, entry->key, entry->value);
	}
	return spare;
}

static Value
keyword_or_default(const Builtin *builtin, const Parameter *parameter, Value keywords)
{
	const DictEntry *keyword =
	    dict_count(keywords) > 0 ? dict_find(keywords, value_string(parameter->name)) : NULL;

	if (keyword != NULL)
		return keyword->value;
	if (parameter->kind == PARAMETER_REQUIRED)
		runtime_raise(FAULT_TYPE, "%s() needs the argument \"%s\"", builtin->name, parameter->name);

	switch (parameter->fallback.kind)
	{
		case VALUE_LIST:
			return value_list();
		case VALUE_TUPLE:
			return value_tuple(0, NULL);
		case VALUE_DICT:
			return value_dict();
		default:
			return parameter->fallback;
	}
}

Value
builtin_apply(Render *render, const Builtin *builtin, const Arguments *arguments, bool has_subject)
{
	const Signature *signature = signature_of(builtin);
	int given = Min(arguments->count, signature->positional_count);
	int most = Max(0, signature->positional_count - has_subject);
	Value args[MAX_PARAMETERS];
	Value options;

	if (arguments->count == given && given == signature->count &&
	    dict_count(arguments->keywords) == 0)
		return builtin->function(render, arguments->positional);

	if (arguments->count > given && !has_parameter_of_kind(signature, PARAMETER_REST))
		runtime_raise(FAULT_TYPE, "%s() takes at most %d argument%s, but was given %d",
		              builtin->name, most, most == 1 ? "" : "s", arguments->count - has_subject);
	options = spare_keywords(builtin, signature, arguments->keywords, given);

	for (int i = 0; i < signature->count; i++)
	{
		const Parameter *parameter = &signature->parameters[i];

		if (i < given)
			args[i] = arguments->positional[i];
		else if (parameter->kind == PARAMETER_REST)
			args[i] = arguments_after(arguments, given);
		else if (parameter->kind == PARAMETER_OPTIONS)
			args[i] = options;
		else
			args[i] = keyword_or_default(builtin, parameter, arguments->keywords);
	}
	return builtin->function(render, args);
}

Value
builtin_apply_to(Render *render, const Builtin *builtin, Value subject, const Arguments *arguments)
{
	Value few[MAX_PARAMETERS];
	int count = arguments->count + 1;
	Value *all = count <= MAX_PARAMETERS ? few : palloc(count * sizeof(Value));

	all[0] = subject;
	for (int i = 1; i < count; i++)
		all[i] = arguments->positional[i - 1];
	return builtin_apply(render, builtin, &(Arguments){count, all, arguments->keywords}, true);
}

Value
builtin_call(Render *render, const Builtin *builtin, Value self, const Arguments *arguments)
{
	if (self.kind == VALUE_UNDEFINED)
		return builtin_apply(render, builtin, arguments, false);
	return builtin_apply_to(render, builtin, self, arguments);
}

const Builtin *
builtin_find(const Builtin *table, const char *name)
{
	for (; table != NULL && table->name != NULL; table++)
	{
		if (table->name[0] == name[0] && strcmp(table->name, name) == 0)
			return table;
	}
	return NULL;
}

static Value
function_call(Render *render, Object *self, const Arguments *arguments)
{
	const Function *function = (Function *) self;

	return builtin_call(render, function->builtin, function->self, arguments);
}

static void
function_repr(StringInfo out, Object *self)
{
	const Function *function = (Function *) self;

	if (function->self.kind == VALUE_UNDEFINED)
		appendStringInfo(out, "<function %s>", function->builtin->name);
	else
		appendStringInfo(out, "<built-in method %s of %s object>", function->builtin->name,
		                 value_type_name(function->self));
}

static const ObjectClass function_class = {
    .name = "function",
    .call = function_call,
    .repr = function_repr,
};

Value
method_bind(const Builtin *method, Value self)
{
	Function *function = object_create(&function_class, sizeof(Function));

	function->builtin = method;
	function->self = self;
	return value_object(&function->object);
}

Value
value_builtin(const Builtin *builtin)
{
	return method_bind(builtin, UNDEFINED);
}

/*
 * methods_bytes.c
 *		What str.encode() gives: enough of bytes to measure text, show it in hex or clean it.
 */
#include "common/runtime.h"

#include "jinja/builtins/methods.h"
#include "value/text.h"

/* The encodings are UTF-8 and ASCII, so the bytes are always valid text. */
typedef struct Bytes
{
	Object object;
	Value text;
} Bytes;

#define TEXT_OF(object) (((Bytes *) (object))->text)

static bool
is_named(Value name, const char *wanted)
{
	return pg_strcasecmp(string_require(name, "an encoding or its error handler").string, wanted) ==
	       0;
}

static Value
restrict_to(Value text, Value encoding, Value errors)
{
	StringInfoData out;

	if (is_named(encoding, "utf-8") || is_named(encoding, "utf8") || is_named(encoding, "utf_8"))
		return text;
	if (!is_named(encoding, "ascii"))
		runtime_raise(FAULT_UNSUPPORTED, "encoding \"%s\" is not supported", encoding.string);
	initStringInfo(&out);
	for (const char *next = text.string; next < text.string + text.length;)
	{
		uint32 character = character_read(&next);

		if (character < 0x80 || is_named(errors, "replace"))
			character_append(&out, character < 0x80 ? character : '?');
		else if (!is_named(errors, "ignore"))
			runtime_raise(FAULT_VALUE, "character U+%04X is not ASCII", character);
	}
	return string_finish(&out);
}

static Value
method_decode(Render *render, const Value *args)
{
	return restrict_to(TEXT_OF(args[0].object), args[1], args[2]);
}

static Value
method_hex(Render *render, const Value *args)
{
	Value text = TEXT_OF(args[0].object);
	StringInfoData out;

	initStringInfo(&out);
	for (uint32 i = 0; i < text.length; i++)
		appendStringInfo(&out, "%02x", (unsigned char) text.string[i]);
	return string_finish(&out);
}

static const Builtin bytes_methods[] = {
    {"decode", "self, encoding='utf-8', errors='strict'", method_decode},
    {"hex", "self", method_hex},
    {NULL},
};

static Value
bytes_to_list(Object *self)
{
	Value list = value_list();

	for (uint32 i = 0; i < TEXT_OF(self).length; i++)
		list_push(list, value_int((unsigned char) TEXT_OF(self).string[i]));
	return list;
}

static int64
bytes_length(Object *self)
{
	return TEXT_OF(self).length;
}

static void
bytes_repr(StringInfo out, Object *self)
{
	Value text = TEXT_OF(self);
	char quote = string_choose_quote(text);

	appendStringInfo(out, "b%c", quote);
	for (const char *byte = text.string; byte < text.string + text.length; byte++)
	{
		if (IS_HIGHBIT_SET(*byte) || !character_is_printable((unsigned char) *byte))
			character_append_escape(out, (unsigned char) *byte);
		else
			appendStringInfo(out, "%s%c", *byte == quote || *byte == '\\' ? "\\" : "", *byte);
	}
	appendStringInfoChar(out, quote);
}

static bool
bytes_equals(Object *self, Value other)
{
	return value_as_object(other, self->class) &&
	       value_equals(TEXT_OF(self), TEXT_OF(other.object));
}

static Value
bytes_text(Object *self)
{
	return TEXT_OF(self);
}

static const ObjectClass bytes_class = {
    .name = "bytes",
    .methods = bytes_methods,
    .to_list = bytes_to_list,
    .length = bytes_length,
    .repr = bytes_repr,
    .equals = bytes_equals,
    .to_plain = bytes_text,
};

Value
bytes_encode(Value string, Value encoding, Value errors)
{
	Bytes *bytes = object_create(&bytes_class, sizeof(Bytes));

	bytes->text = restrict_to(string, encoding, errors);
	return value_object(&bytes->object);
}

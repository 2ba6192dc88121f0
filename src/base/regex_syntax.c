/*
 * regex_syntax.c
 *		The places where Python's regular expressions are written differently from PCRE2's.
 */
#include "postgres.h"

#include <ctype.h>

#include "base/regex.h"
#include "value/text.h"

#define DIGITS "0123456789"

typedef struct Translator
{
	Value pattern;
	const char *next;
	StringInfoData out;
	bool in_class;
} Translator;

static NO_RETURN void
raise_bad_escape(const Translator *translator, char letter)
{
	runtime_raise(FAULT_SYNTAX, "invalid regular expression %s: bad escape \\%c",
	              value_to_repr(translator->pattern), letter);
}

/* Reads groups such as (?im) from the start. */
static const char *
read_flags(const char *text, int *flags)
{
	static const char letters[] = "aimsux";
	static const int values[] = {REGEX_ASCII,   REGEX_IGNORE_CASE, REGEX_MULTILINE,
	                             REGEX_DOT_ALL, REGEX_UNICODE,     REGEX_VERBOSE};

	while (strncmp(text, "(?", 2) == 0 && text[2] != ')' &&
	       text[2 + strspn(text + 2, letters)] == ')')
	{
		for (text += 2; *text != ')'; text++)
			*flags |= values[strchr(letters, *text) - letters];
		text++;
	}
	return text;
}

static void
translate_code_point(Translator *translator, char letter)
{
	int count = letter == 'x' ? 2 : letter == 'u' ? 4 : 8;

	if (strspn(translator->next, DIGITS "abcdefABCDEF") < (Size) count)
		raise_bad_escape(translator, letter);
	appendStringInfo(&translator->out, "\\x{%.*s}", count, translator->next);
	translator->next += count;
}

/* Three octal digits, or any that start with 0, are a character; one or two digits, a group. */
static void
translate_number(Translator *translator)
{
	const char *digits = translator->next - 1;
	int count = (int) Min(strspn(digits, "01234567"), 3);
	bool is_octal = count == 3 || digits[0] == '0' || translator->in_class;

	if (!is_octal)
		count = isdigit((unsigned char) digits[1]) ? 2 : 1;
	if (count == 0)
		raise_bad_escape(translator, digits[0]);
	appendStringInfo(&translator->out, "\\%c{%.*s}", is_octal ? 'o' : 'g', count, digits);
	translator->next = digits + count;
}

static void
translate_escape(Translator *translator)
{
	char letter = *translator->next;

	/* A backslash at the end is left for PCRE2 to refuse. */
	translator->next += letter != '\0';
	if (letter == 'x' || letter == 'u' || letter == 'U')
		translate_code_point(translator, letter);
	else if (isdigit((unsigned char) letter))
		translate_number(translator);
	else if (letter == 'v')
		appendStringInfoString(&translator->out, "\\x0b");
	else if (letter == 'Z')
		appendStringInfoString(&translator->out, "\\z");
	else if (!IS_HIGHBIT_SET(letter) && isalpha((unsigned char) letter) &&
	         strchr("AbBdDsSwWafnrt", letter) == NULL)
		raise_bad_escape(translator, letter);
	else
		appendStringInfo(&translator->out, "\\%c", letter);
}

static void
translate_bracket(Translator *translator)
{
	/* Python has no [:alpha:], so a bracket within a class is only a bracket. */
	appendStringInfoString(&translator->out, translator->in_class ? "\\[" : "[");
	if (translator->in_class)
		return;
	translator->in_class = true;
	if (*translator->next == '^')
		appendStringInfoChar(&translator->out, *translator->next++);
	if (*translator->next != '\0' && strchr("].:=", *translator->next) != NULL)
		appendStringInfo(&translator->out, "\\%c", *translator->next++);
}

/* Whether the text after a brace is that of {,3}. */
static bool
lacks_minimum(const char *text)
{
	return text[0] == ',' && text[1 + strspn(text + 1, DIGITS)] == '}';
}

const char *
regex_translate(Value pattern, int *flags)
{
	Translator translator = {.pattern = pattern, .next = read_flags(pattern.string, flags)};

	initStringInfo(&translator.out);
	while (translator.next < pattern.string + pattern.length)
	{
		char character = *translator.next++;

		if (character == '\\')
			translate_escape(&translator);
		else if (character == '[')
			translate_bracket(&translator);
		else if (character == '\0')
			appendStringInfoString(&translator.out, "\\x00");
		else if (translator.in_class)
		{
			translator.in_class = character != ']';
			appendStringInfoChar(&translator.out, character);
		}
		else if (character == '#' && (*flags & REGEX_VERBOSE))
			translator.next += strcspn(translator.next, "\n");
		else if (character == '(' && strncmp(translator.next, "?#", 2) == 0 &&
		         strchr(translator.next, ')'))
			translator.next = strchr(translator.next, ')') + 1;
		else if (character == '{' && lacks_minimum(translator.next))
			appendStringInfoString(&translator.out, "{0");
		else
			appendStringInfoChar(&translator.out, character);
	}
	return string_finish(&translator.out).string;
}

Value
regex_escape(Value text)
{
	StringInfoData out;

	initStringInfo(&out);
	for (const char *next = text.string; next < text.string + text.length; next++)
	{
		if (*next != '\0' && strchr("()[]{}?*+-|^$\\.&~# \t\n\r\v\f", *next) != NULL)
			appendStringInfoChar(&out, '\\');
		appendStringInfoChar(&out, *next);
	}
	return string_finish(&out);
}

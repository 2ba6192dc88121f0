/*
 * character.c
 *		Unicode: the classes of characters, and the case of strings.
 *
 * Beyond ASCII this asks the C library's C.UTF-8 locale, never the database's, and adds the few
 * places where Python knows better.
 */
#include "common/runtime.h"

#include <locale.h>
#include <wctype.h>

#include "mb/pg_wchar.h"
#include "value/text.h"

#define CAPITAL_I_WITH_DOT 0x130
#define CAPITAL_SIGMA 0x3A3
#define FINAL_SIGMA 0x3C2

#define IS_ASCII(character) ((character) < 0x80)
#define IN_RANGES(character, ranges) in_ranges(character, ranges, lengthof(ranges))

typedef struct CharacterRange
{
	uint32 first;
	uint32 last;
} CharacterRange;

typedef enum LetterCase
{
	CASE_NONE,
	CASE_LOWER,
	CASE_UPPER,
	CASE_TITLE
} LetterCase;

/* The case that a character is to have. */
typedef LetterCase (*CaseRule)(uint32 character, bool is_first, bool follows_cased);

static const CharacterRange spaces[] = {
    {0x85, 0x85},     {0xA0, 0xA0},     {0x1680, 0x1680}, {0x2000, 0x200A},
    {0x2028, 0x2029}, {0x202F, 0x202F}, {0x205F, 0x205F}, {0x3000, 0x3000},
};

/* Formatting characters and those for private use. */
static const CharacterRange invisibles[] = {
    {0xAD, 0xAD},     {0x600, 0x605},   {0x61C, 0x61C},     {0x6DD, 0x6DD},      {0x70F, 0x70F},
    {0x180E, 0x180E}, {0x200B, 0x200F}, {0x202A, 0x202E},   {0x2060, 0x206F},    {0xE000, 0xF8FF},
    {0xFEFF, 0xFEFF}, {0xFFF9, 0xFFFB}, {0xE0001, 0xE007F}, {0xF0000, 0x10FFFF},
};

/* Where the ten digits of each script in common use begin. */
static const uint32 zeros[] = {
    0x660, 0x6F0, 0x7C0, 0x966, 0x9E6, 0xA66,  0xAE6,  0xB66,  0xBE6,  0xC66,  0xCE6,
    0xD66, 0xDE6, 0xE50, 0xED0, 0xF20, 0x1040, 0x1090, 0x17E0, 0x1810, 0xFF10,
};

/* Raised, lowered and circled digits. */
static const CharacterRange other_digits[] = {
    {0xB2, 0xB3},     {0xB9, 0xB9},     {0x2070, 0x2070},
    {0x2074, 0x2079}, {0x2080, 0x2089}, {0x2460, 0x2468},
};

/* Fractions, Roman numerals and circled numbers. */
static const CharacterRange other_numbers[] = {
    {0xBC, 0xBE}, {0x2150, 0x2182}, {0x2185, 0x2189}, {0x2460, 0x249B}, {0x3007, 0x3007},
};

/* Small letters whose capitals are several letters. */
static const struct
{
	uint32 character;
	const char *upper;
	const char *title;
} expansions[] = {
    {0xDF, "SS", "Ss"},
    {0x149, "\u02BCN", "\u02BCN"},
    {0x1F0, "J\u030C", "J\u030C"},
    {0x390, "\u0399\u0308\u0301", "\u0399\u0308\u0301"},
    {0x3B0, "\u03A5\u0308\u0301", "\u03A5\u0308\u0301"},
    {0x587, "\u0535\u0552", "\u0535\u0582"},
    {0xFB00, "FF", "Ff"},
    {0xFB01, "FI", "Fi"},
    {0xFB02, "FL", "Fl"},
    {0xFB03, "FFI", "Ffi"},
    {0xFB04, "FFL", "Ffl"},
    {0xFB05, "ST", "St"},
    {0xFB06, "ST", "St"},
};

static locale_t
unicode_locale(void)
{
	static locale_t locale;

	if (!locale)
		locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t) 0);
	if (!locale)
		runtime_raise(FAULT_UNSUPPORTED,
		              "text beyond ASCII needs the locale \"C.UTF-8\", which is not installed");
	return locale;
}

static bool
in_ranges(uint32 character, const CharacterRange *ranges, Size count)
{
	for (Size i = 0; i < count && ranges[i].first <= character; i++)
		if (character <= ranges[i].last)
			return true;
	return false;
}

uint32
character_read(const char **cursor)
{
	const unsigned char *bytes = (const unsigned char *) *cursor;
	int size = IS_ASCII(bytes[0]) ? 1 : pg_utf_mblen(bytes);

	for (int i = 1; i < size; i++)
		if ((bytes[i] & 0xC0) != 0x80)
			size = 1;
	*cursor += size;
	return size == 1 ? bytes[0] : utf8_to_unicode(bytes);
}

void
character_append(StringInfo out, uint32 character)
{
	unsigned char bytes[MAX_MULTIBYTE_CHAR_LEN];

	if (IS_ASCII(character))
	{
		appendStringInfoCharMacro(out, (char) character);
		return;
	}
	if (character > 0x10FFFF || is_utf16_surrogate_first(character) ||
	    is_utf16_surrogate_second(character))
		runtime_raise(FAULT_VALUE, "code point U+%04X is not a character", character);
	unicode_to_utf8(character, bytes);
	appendBinaryStringInfo(out, (const char *) bytes, pg_utf_mblen(bytes));
}

bool
character_is_space(uint32 character)
{
	if (IS_ASCII(character))
		return (character >= '\t' && character <= '\r') || (character >= 0x1C && character <= ' ');
	return IN_RANGES(character, spaces);
}

int
character_decimal_value(uint32 character)
{
	if (IS_ASCII(character))
		return character - '0' < 10 ? (int) (character - '0') : -1;
	for (Size i = 0; i < lengthof(zeros); i++)
		if (character - zeros[i] < 10)
			return (int) (character - zeros[i]);
	return -1;
}

bool
character_is_decimal(uint32 character)
{
	return character_decimal_value(character) >= 0;
}

bool
character_is_digit(uint32 character)
{
	return character_is_decimal(character) || IN_RANGES(character, other_digits);
}

bool
character_is_numeric(uint32 character)
{
	return character_is_digit(character) || IN_RANGES(character, other_numbers);
}

bool
character_is_letter(uint32 character)
{
	if (IS_ASCII(character))
		return (character | 0x20) - 'a' < 26;
	return iswalpha_l(character, unicode_locale()) && !character_is_numeric(character);
}

bool
character_is_alphanumeric(uint32 character)
{
	return character_is_letter(character) || character_is_numeric(character);
}

bool
character_is_printable(uint32 character)
{
	if (IS_ASCII(character))
		return character >= ' ' && character != 0x7F;
	return iswprint_l(character, unicode_locale()) && !IN_RANGES(character, spaces) &&
	       !IN_RANGES(character, invisibles);
}

static LetterCase
case_of(uint32 character)
{
	bool is_lower =
	    IS_ASCII(character) ? character - 'a' < 26 : iswlower_l(character, unicode_locale()) != 0;
	bool is_upper =
	    IS_ASCII(character) ? character - 'A' < 26 : iswupper_l(character, unicode_locale()) != 0;

	if (is_upper)
		return is_lower ? CASE_TITLE : CASE_UPPER;
	return is_lower ? CASE_LOWER : CASE_NONE;
}

static void
append_capital(StringInfo out, uint32 character, LetterCase wanted)
{
	uint32 capital = towupper_l(character, unicode_locale());

	for (Size i = 0; i < lengthof(expansions); i++)
		if (expansions[i].character == character)
		{
			appendStringInfoString(out, wanted == CASE_TITLE ? expansions[i].title
			                                                 : expansions[i].upper);
			return;
		}

	/* The title case of a digraph, such as Dz, follows its upper case. */
	if (wanted == CASE_TITLE && case_of(capital + 1) == CASE_TITLE)
		capital++;
	character_append(out, capital);
}

static void
append_small(StringInfo out, uint32 character, bool ends_word)
{
	if (character == CAPITAL_I_WITH_DOT)
		appendStringInfoString(out, "i\u0307");
	else if (character == CAPITAL_SIGMA && ends_word)
		character_append(out, FINAL_SIGMA);
	else
		character_append(out, towlower_l(character, unicode_locale()));
}

static Value
change_case(Value string, CaseRule rule)
{
	const char *end = string.string + string.length;
	bool follows_cased = false;
	StringInfoData out;

	initStringInfo(&out);
	for (const char *next = string.string; next < end;)
	{
		uint32 character = character_read(&next);
		LetterCase wanted = rule(character, out.len == 0, follows_cased);
		const char *ahead = next;

		if (IS_ASCII(character))
			character_append(&out, wanted == CASE_LOWER ? pg_ascii_tolower(character)
			                                            : pg_ascii_toupper(character));
		else if (wanted == CASE_LOWER)
			append_small(&out, character,
			             follows_cased && case_of(character_read(&ahead)) == CASE_NONE);
		else
			append_capital(&out, character, wanted);
		follows_cased = case_of(character) != CASE_NONE;
	}
	return string_finish(&out);
}

static LetterCase
lower_rule(uint32 character, bool is_first, bool follows_cased)
{
	return CASE_LOWER;
}

static LetterCase
upper_rule(uint32 character, bool is_first, bool follows_cased)
{
	return CASE_UPPER;
}

static LetterCase
capitalize_rule(uint32 character, bool is_first, bool follows_cased)
{
	return is_first ? CASE_TITLE : CASE_LOWER;
}

static LetterCase
title_rule(uint32 character, bool is_first, bool follows_cased)
{
	return follows_cased ? CASE_LOWER : CASE_TITLE;
}

static LetterCase
swap_rule(uint32 character, bool is_first, bool follows_cased)
{
	LetterCase present = case_of(character);

	return present == CASE_TITLE ? CASE_TITLE : present == CASE_UPPER ? CASE_LOWER : CASE_UPPER;
}

Value
string_lower(Value string)
{
	return change_case(string, lower_rule);
}

Value
string_upper(Value string)
{
	return change_case(string, upper_rule);
}

Value
string_capitalize(Value string)
{
	return change_case(string, capitalize_rule);
}

Value
string_title(Value string)
{
	return change_case(string, title_rule);
}

Value
string_swap_case(Value string)
{
	return change_case(string, swap_rule);
}

Value
string_fold_case(Value string)
{
	Value folded = string_lower(string_upper(string_lower(string)));

	return string_replace(folded, value_string("\u03C2"), value_string("\u03C3"), -1);
}

/* Whether some characters have a case, and all of those have the rule's. */
static bool
follows_rule(Value string, CaseRule rule)
{
	const char *end = string.string + string.length;
	bool follows_cased = false;
	bool any_cased = false;

	for (const char *next = string.string; next < end;)
	{
		uint32 character = character_read(&next);
		LetterCase present = case_of(character);
		LetterCase wanted = rule(character, false, follows_cased);

		if (present != CASE_NONE && present != wanted &&
		    !(present == CASE_UPPER && wanted == CASE_TITLE))
			return false;
		follows_cased = present != CASE_NONE;
		any_cased |= follows_cased;
	}
	return any_cased;
}

bool
string_is_lower(Value string)
{
	return follows_rule(string, lower_rule);
}

bool
string_is_upper(Value string)
{
	return follows_rule(string, upper_rule);
}

bool
string_is_title(Value string)
{
	return follows_rule(string, title_rule);
}

/*
 * filters_link.c
 *		Filters that encode URLs, and find them in text.
 */
#include "common/runtime.h"

#include "jinja/builtins/builtins.h"
#include "jinja/lexer.h"
#include "jinja/render.h"
#include "value/number.h"
#include "value/text.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define MAX_LABEL 63

typedef struct LinkStyle
{
	const char *attributes;
	int64 longest_text;
	Value extra_schemes;
} LinkStyle;

static void
append_quoted(StringInfo out, Value value, bool in_query)
{
	Value text = value_to_string(value);

	runtime_check_interrupts();
	for (const char *c = text.string; c < text.string + text.length; c++)
	{
		if (*c != '\0' && strchr(in_query ? LETTERS DIGITS "_.-~" : LETTERS DIGITS "_.-~/", *c))
			appendStringInfoChar(out, *c);
		else if (*c == ' ' && in_query)
			appendStringInfoChar(out, '+');
		else
			appendStringInfo(out, "%%%02X", (unsigned char) *c);
	}
}

static Value
filter_urlencode(Render *render, const Value *args)
{
	Output output = output_start();
	Value pairs = UNDEFINED;

	if (args[0].kind == VALUE_STRING || !value_is_iterable(args[0]))
		append_quoted(&output.text, args[0], false);
	else
		pairs = args[0].kind == VALUE_DICT ? dict_pairs(args[0]) : value_to_list(args[0]);

	list_each(item, pairs)
	{
		Value pair = value_to_list(*item);

		if (list_count(pair) != 2)
			runtime_raise(FAULT_VALUE, "urlencode() needs pairs, not %s", value_to_repr(*item));
		if (item != list_items(pairs))
			appendStringInfoChar(&output.text, '&');
		append_quoted(&output.text, list_items(pair)[0], true);
		appendStringInfoChar(&output.text, '=');
		append_quoted(&output.text, list_items(pair)[1], true);
	}
	return output_finish(&output);
}

static bool
starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Whether the text has word characters and these others, and nothing else. */
static bool
is_made_of_words(const char *text, const char *others)
{
	if (*text == '\0')
		return false;
	while (*text != '\0')
	{
		bool is_other = strchr(others, *text) != NULL;

		if (!character_is_word(character_read(&text)) && !is_other)
			return false;
	}
	return true;
}

static bool
is_run_of(const char *text, const char *characters, size_t fewest, size_t most)
{
	size_t length = strspn(text, characters);

	return text[length] == '\0' && length >= fewest && length <= most;
}

static bool
is_ip_address(const char *host, Value labels)
{
	if (*host == '[')
		return strchr(host, ':') != strrchr(host, ':') &&
		       strcmp(host + 1 + strspn(host + 1, DIGITS "abcdef:"), "]") == 0;
	list_each(label, labels)
	{
		if (!is_run_of(label->string, DIGITS, 1, 3))
			return false;
	}
	return list_count(labels) == 4;
}

/* With no scheme or "www." before it, only the oldest top-level domains make a link. */
static bool
is_domain(Value labels, bool has_prefix)
{
	const Value *last = &list_items(labels)[list_count(labels) - 1];

	for (const Value *label = list_items(labels); label < last; label++)
	{
		if (!is_made_of_words(label->string, "%-") ||
		    (!has_prefix && (string_length(*label) < 2 || string_length(*label) > MAX_LABEL)))
			return false;
	}
	if (!has_prefix)
		return list_count(labels) > 1 &&
		       strstr(".com.net.int.edu.gov.org.info.mil.", psprintf(".%s.", last->string)) != NULL;
	return is_run_of(last->string, LETTERS, 2, MAX_LABEL) ||
	       (starts_with(last->string, "xn--") && is_made_of_words(last->string + 4, "%"));
}

static size_t
scheme_length(const char *word)
{
	if (starts_with(word, "https://"))
		return strlen("https://");
	return starts_with(word, "http://") ? strlen("http://") : 0;
}

static bool
is_web_address(Value word)
{
	const char *text = string_lower(word).string;
	size_t scheme = scheme_length(text);
	size_t prefix = starts_with(text, "www.") ? strlen("www.") : scheme;
	char *host = pnstrdup(text + prefix, strcspn(text + prefix, "/?#"));
	char *port = strrchr(host, ':');
	Value labels;

	if (port != NULL && is_run_of(port + 1, DIGITS, 1, 5))
		*port = '\0';
	labels = string_split(value_string(host), value_string("."), -1);
	return is_domain(labels, prefix > 0) || (scheme > 0 && is_ip_address(host, labels));
}

static bool
is_mail_address(const char *text)
{
	const char *at = strrchr(text, '@');
	const char *dot = strrchr(text, '.');

	return at != NULL && at > text && dot != NULL && dot > at && at[1] != '.' && at[1] != '-' &&
	       is_made_of_words(at + 1, ".-") && is_made_of_words(dot + 1, "");
}

static bool
has_extra_scheme(const char *word, const LinkStyle *style)
{
	list_each(scheme, style->extra_schemes)
	{
		if (starts_with(word, scheme->string) && word[scheme->length] != '\0')
			return true;
	}
	return false;
}

static void
append_link(StringInfo out, Value word, const LinkStyle *style)
{
	const char *text = word.string;

	if (is_web_address(word))
		appendStringInfo(out, "<a href=\"%s%s\"%s>%s%s</a>", scheme_length(text) ? "" : "https://",
		                 text, style->attributes,
		                 value_slice(word, NONE, value_int(style->longest_text), NONE).string,
		                 string_length(word) > style->longest_text ? "..." : "");
	else if (starts_with(text, "mailto:") && is_mail_address(text + strlen("mailto:")))
		appendStringInfo(out, "<a href=\"%s\">%s</a>", text, text + strlen("mailto:"));
	else if (!starts_with(text, "www.") && *text != '@' && !strchr(text, ':') &&
	         is_mail_address(text))
		appendStringInfo(out, "<a href=\"mailto:%s\">%s</a>", text, text);
	else if (has_extra_scheme(text, style))
		appendStringInfo(out, "<a href=\"%s\"%s>%s</a>", text, style->attributes, text);
	else
		appendStringInfoString(out, text);
}

static int
count_occurrences(const char *from, const char *to, const char *part)
{
	int count = 0;

	for (; (from = strstr(from, part)) != NULL && from < to; from++)
		count++;
	return count;
}

/* Where the word ends, less the punctuation after it that closes nothing inside it. */
static const char *
find_link_end(const char *start)
{
	static const char *const brackets[][2] = {{"(", ")"}, {"&lt;", "&gt;"}};
	const char *end = start + strlen(start);

	while (end > start)
	{
		if (strchr(").,", end[-1]) != NULL)
			end--;
		else if (end - start >= 4 && starts_with(end - 4, "&gt;"))
			end -= 4;
		else
			break;
	}
	for (size_t i = 0; i < lengthof(brackets); i++)
	{
		int opened = count_occurrences(start, end, brackets[i][0]);
		const char *closer;

		if (opened <= count_occurrences(start, end, brackets[i][1]))
			continue;
		while (opened-- > 0 && (closer = strstr(end, brackets[i][1])) != NULL)
			end = closer + strlen(brackets[i][1]);
	}
	return end;
}

static void
append_word(StringInfo out, const char *word, const LinkStyle *style)
{
	const char *start = word;
	const char *end;

	while (*start == '(' || starts_with(start, "&lt;"))
		start += *start == '(' ? 1 : 4;
	end = find_link_end(start);
	appendBinaryStringInfo(out, word, (int) (start - word));
	append_link(out, value_string_copy(start, end - start), style);
	appendStringInfoString(out, end);
}

static const char *
link_attributes(Value nofollow, Value target, Value rel)
{
	Value words = value_dict();
	Value given = string_split(
	    value_is_true(rel) ? string_require(rel, "urlize()") : value_string(""), NONE, -1);

	list_each(word, given)
		dict_put(words, *word, NONE);
	dict_set(words, "noopener", NONE);
	if (value_is_true(nofollow))
		dict_set(words, "nofollow", NONE);
	words = dict_keys(words);
	list_sort_by(words, UNDEFINED, false);
	return psprintf(" rel=\"%s\"%s", escape_html(string_join(value_string(" "), words)).string,
	                value_is_true(target) ? psprintf(" target=\"%s\"", escape_html(target).string)
	                                      : "");
}

static Value
filter_urlize(Render *render, const Value *args)
{
	const char *text = escape_html(args[0]).string;
	Value words = string_split(value_string(text), NONE, -1);
	LinkStyle style = {
	    .attributes = link_attributes(args[2], args[3], args[4]),
	    .longest_text = args[1].kind == VALUE_NONE ? PG_INT32_MAX : value_to_index(args[1]),
	    .extra_schemes = args[5].kind == VALUE_NONE ? UNDEFINED : value_to_list(args[5]),
	};
	Output output = output_start();

	list_each(scheme, style.extra_schemes)
	{
		if (strchr(string_require(*scheme, "urlize()").string, ':') == NULL)
			runtime_raise(FAULT_VALUE, "\"%s\" is not the prefix of a URI scheme", scheme->string);
	}
	list_each(word, words)
	{
		const char *start = skip_spaces(text);

		runtime_check_interrupts();
		appendBinaryStringInfo(&output.text, text, (int) (start - text));
		append_word(&output.text, word->string, &style);
		text = start + word->length;
	}
	appendStringInfoString(&output.text, text);
	return output_finish(&output);
}

const Builtin link_filters[] = {
    {"urlencode", "value", filter_urlencode},
    {"urlize",
     "value, trim_url_limit=none, nofollow=false, target=none, rel=none, extra_schemes=none",
     filter_urlize},
    {NULL},
};

/*
 * inspect.c
 *		The commands that change nothing: ls, compile, show, check, docs and parse.
 */
#include "common/runtime.h"

#include "cli/commands.h"
#include "cli/disk.h"
#include "cli/server.h"
#include "cli/workspace.h"
#include "value/json.h"
#include "value/number.h"
#include "value/text.h"
#include "value/yaml.h"

#define DEFAULT_KEYS                                                                               \
	"name resource_type package_name original_file_path unique_id alias source_name config tags depends_on"
#define NAMING_KEYS "name resource_type package_name original_file_path source_name version fqn"
#define NODE_SECTIONS                                                                              \
	"nodes sources exposures metrics saved_queries semantic_models unit_tests functions"

static const JsonStyle json_line = {.ascii_only = true};
static const JsonStyle json_block = {.ascii_only = true, .indented = true, .indent = 2};

/* Calls one of the functions that take a command line. */
static Value
call(const Workspace *workspace, const char *function)
{
	return server_query(
	    psprintf("SELECT * FROM %s(command_line => $1, env => $2::jsonb)", function),
	    workspace->command_line, workspace->env);
}

static Value
write_artifacts(const Workspace *workspace)
{
	Value artifacts = call(workspace, "xform_artifacts");

	if (workspace->line->write_json)
		workspace_write(workspace, artifacts);
	return artifacts;
}

/* The forms are separated by spaces, and the first is the default. */
static const char *
output_form(const CommandLine *line, const char *forms)
{
	Value choices = string_split(value_string(forms), NONE, -1);
	Value form =
	    line->output != NULL ? string_lower(value_string(line->output)) : list_items(choices)[0];

	if (!value_contains(choices, form))
		runtime_raise_with_hint(
		    FAULT_VALUE,
		    psprintf("Valid values are %s.", string_join(value_string(", "), choices).string),
		    "invalid value \"%s\" for option \"--output\"", line->output);
	console.output_is_data = true;
	return form.string;
}

static const char *
search_name(Value node)
{
	const char *name = dict_get_string(node, "name");

	if (dict_get_string(node, "source_name") != NULL)
		return psprintf("%s.%s", dict_get_string(node, "source_name"), name);
	if (!value_is_absent(dict_get(node, "version")))
		return psprintf("%s.v%s", name, value_to_cstring(dict_get(node, "version")));
	return name;
}

/* What --select would take for this node alone. */
static const char *
selector_of(Value node)
{
	const char *type = dict_get_string(node, "resource_type");

	if (strstr(" source exposure metric saved_query semantic_model unit_test ",
	           psprintf(" %s ", type)) == NULL)
		return string_join(value_string("."), dict_get(node, "fqn")).string;
	return psprintf("%s:%s.%s", type, dict_get_string(node, "package_name"), search_name(node));
}

/* A key may be a path, such as config.materialized. */
static const char *
json_of(Value node, Value keys)
{
	Value chosen = value_dict();

	list_each(key, keys)
	{
		Value steps = string_split(*key, value_string("."), -1);
		Value value = node;

		list_each(step, steps)
			value = value_get_item(value, *step);
		if (list_count(steps) > 1 ? !value_is_absent(value) : value.kind != VALUE_UNDEFINED)
			dict_put(chosen, *key, value);
	}
	return value_to_json(chosen, json_line);
}

/* The fields that the keys start with; the rest of a large manifest would take gigabytes. */
static Value
fields_wanted(Value keys)
{
	Value fields = value_dict();

	list_each(key, keys)
		dict_put(fields, list_items(string_split(*key, value_string("."), 1))[0], NONE);
	return fields;
}

/* Of a file that the server always gives. */
static const char *
content_of(Value artifacts, const char *path)
{
	list_each(artifact, artifacts)
		if (strcmp(dict_get_string(*artifact, "path"), path) == 0)
			return dict_get_string(*artifact, "content");
	runtime_raise(FAULT_UNDEFINED, "the server gave no %s", path);
}

/* Those fields of each selected node, in the selection's order. */
static Value
selected_nodes(Value artifacts, Value fields)
{
	Value sections = string_split(value_string(NODE_SECTIONS), NONE, -1);
	Value ids = value_from_json(content_of(artifacts, "selection.json"));
	Value wanted = value_dict();
	Value nodes = value_dict();
	Value manifest;

	list_each(id, ids)
		dict_put(nodes, *id, fields);
	list_each(section, sections)
		dict_put(wanted, *section, nodes);
	manifest = value_from_part_of_json(content_of(artifacts, "manifest.json"), wanted);
	dict_each(section, manifest)
		dict_update(nodes, section->value);
	return dict_values(nodes);
}

ExitCode
perform_ls(const CommandLine *line)
{
	const char *form = output_form(line, "selector name path json");
	bool as_json = strcmp(form, "json") == 0;
	const char *json_keys = line->output_keys ? line->output_keys : DEFAULT_KEYS;
	Value keys = string_split(value_string(as_json ? json_keys : NAMING_KEYS), NONE, -1);
	Workspace workspace = workspace_open(line);
	Value nodes = selected_nodes(write_artifacts(&workspace), fields_wanted(keys));

	list_each(node, nodes)
	{
		if (as_json)
			console_print(json_of(*node, keys));
		else if (strcmp(form, "path") == 0)
			console_print(dict_get_string(*node, "original_file_path"));
		else
			console_print(strcmp(form, "name") == 0 ? search_name(*node) : selector_of(*node));
	}
	return EXIT_OK;
}

static void
print_json_result(const char *node, const char *key, Value value)
{
	Value result = value_dict();

	if (node != NULL)
		dict_set(result, "node", value_string(node));
	dict_set(result, key, value);
	console_print(value_to_json(result, json_block));
}

/* As in dbt, what is printed is the inline query, or the nodes that the selection names. */
ExitCode
perform_compile(const CommandLine *line)
{
	bool as_json = strcmp(output_form(line, "text json"), "json") == 0;
	Workspace workspace = workspace_open(line);
	const char *selection = line->options->selection;
	bool is_inline = line->options->inline_sql != NULL;
	Value rows = is_inline || selection != NULL ? call(&workspace, "xform_compile") : UNDEFINED;

	list_each(row, rows)
	{
		const char *name = is_inline ? NULL : dict_get_string(*row, "name");

		if (!is_inline && strstr(selection, name) == NULL)
			continue;
		if (as_json)
			print_json_result(name, "compiled", dict_get(*row, "compiled_sql"));
		else
		{
			console_say("Compiled %s is:", is_inline ? "inline node" : psprintf("node '%s'", name));
			console_print(dict_get_string(*row, "compiled_sql"));
		}
	}
	if (rows.kind != VALUE_UNDEFINED)
		server_on_notice(NULL);
	if (!is_inline)
		write_artifacts(&workspace);
	return EXIT_OK;
}

static void
print_table_line(Value cells, Value widths, Value alignments)
{
	StringInfoData text;

	initStringInfo(&text);
	for (int i = 0; i < list_count(cells); i++)
		appendStringInfo(&text, "| %s ",
		                 string_pad(list_items(cells)[i], list_items(widths)[i].integer,
		                            (Alignment) list_items(alignments)[i].integer, " ")
		                     .string);
	console_print(psprintf("%s|", text.data));
}

/* The rows are dicts of text, and the sample is the first of them with its types. */
static void
print_table(Value rows, Value sample)
{
	Value widths = value_list();
	Value alignments = value_list();
	Value rules = value_list();

	dict_each(column, sample)
	{
		int width = string_length(column->key);

		list_each(row, rows)
			width = Max(width, string_length(value_get_item(*row, column->key)));
		list_push(widths, value_int(width));
		list_push(alignments, value_int(value_is_number(column->value) ? ALIGN_RIGHT : ALIGN_LEFT));
		list_push(rules, string_repeat(value_string("-"), width));
	}
	print_table_line(dict_keys(sample), widths, alignments);
	print_table_line(rules, widths, alignments);
	list_each(row, rows)
		print_table_line(dict_values(*row), widths, alignments);
}

/* The server turns values into text, since numbers would lose digits as floats. */
static const char *const show_sql =
    "SELECT r AS typed,"
    "       (SELECT json_object_agg(key, coalesce(value, '')) FROM json_each_text(r)) AS text"
    "  FROM xform_show(command_line => $1, env => $2::jsonb) AS r";

ExitCode
perform_show(const CommandLine *line)
{
	bool as_json = strcmp(output_form(line, "text json"), "json") == 0;
	Workspace workspace = workspace_open(line);
	Value rows = server_query(show_sql, workspace.command_line, workspace.env);
	const char *node = line->options->selection;
	Value shown = value_list();

	list_each(row, rows)
		list_push(shown, as_json ? dict_get(*row, "typed")
		                         : value_from_json(value_to_cstring(dict_get(*row, "text"))));
	if (as_json)
		console_print(psprintf(
		    "{%s\n  \"show\": [\n    %s\n  ]\n}",
		    node ? psprintf("\n  \"node\": %s,", value_to_json(value_string(node), json_line)) : "",
		    string_join(value_string(",\n    "), shown).string));
	else if (list_count(rows) == 0)
		console_say("No rows.");
	else
		print_table(shown, value_from_json(dict_get_string(list_items(rows)[0], "typed")));
	return EXIT_OK;
}

/* The server reports its findings as messages, and raises if any is an error. */
ExitCode
perform_check(const CommandLine *line)
{
	Workspace workspace = workspace_open(line);

	console.error_code = EXIT_NODES_FAILED;
	call(&workspace, "xform_check");
	console_say("No errors found.");
	return EXIT_OK;
}

static const char *const catalog_sql =
    "SELECT 'catalog.json' AS path,"
    "       xform_artifact('catalog', project => $1, target => $2, vars => $3::jsonb,"
    "                      env => $4::jsonb) AS content";

static const char *const page_sql =
    "SELECT xform_docs('html', project => $1, target => $2, vars => $3::jsonb, env => $4::jsonb,"
    "                  selection => $5, exclude => $6, selector => $7) AS content";

ExitCode
perform_docs(const CommandLine *line)
{
	Workspace workspace = workspace_open(line);
	const Options *options = &workspace.options;
	const char *vars =
	    options->vars ? value_to_json(value_from_yaml(options->vars, "--vars"), json_line) : NULL;
	const char *path = workspace_artifact_path(&workspace, "index.html");
	Options *parse = options_create(COMMAND_PARSE);
	Value page;

	options_overlay(parse, options);
	if (!line->compile)
		workspace.command_line = options_to_command_line(parse);
	write_artifacts(&workspace);
	server_on_notice(NULL);
	if (!line->empty_catalog)
		workspace_write(&workspace, server_query(catalog_sql, options->project, options->target,
		                                         vars, workspace.env));
	page = server_row(page_sql, options->project, options->target, vars, workspace.env,
	                  options->selection, options->exclude, options->selector);
	disk_replace(path, dict_get(page, "content"));
	if (line->is_static)
		disk_replace(workspace_artifact_path(&workspace, "static_index.html"),
		             dict_get(page, "content"));
	console_say("Wrote %s, which needs no server: open it in a browser.", path);
	return EXIT_OK;
}

ExitCode
perform_parse(const CommandLine *line)
{
	Workspace workspace = workspace_open(line);

	write_artifacts(&workspace);
	console_say("The project parses.");
	return EXIT_OK;
}

/*
 * watch.c
 *		watch: printing alerts and posting them to a webhook.
 *
 * A NOTIFY only wakes the watcher.  What it has told is kept in a file, as the ids of the alerts
 * whose opening and closing it has passed on, so nothing is lost while it, the server or
 * the webhook is down, nor when alerts commit out of order.
 */
#include "common/runtime.h"

#include <poll.h>

#include "cli/commands.h"
#include "cli/disk.h"
#include "cli/http.h"
#include "cli/server.h"
#include "common/bytes.h"
#include "value/json.h"
#include "value/text.h"

#define FIRST_RETRY_MILLISECONDS 1000
#define LONGEST_WAIT_MILLISECONDS 60000

/* Slack cuts longer text itself. */
#define LONGEST_POST 3000

typedef struct Watcher
{
	const char *project; /* NULL for all */
	const char *webhook; /* or NULL */
	const char *path;
	Value told; /* "opened" and "closed": multiranges of ids */
} Watcher;

/* Ids start again with a new database or a new extension. */
static const char *const identity_sql =
    "SELECT concat_ws('/', xform.database_id(), oid, current_user) AS identity"
    "  FROM pg_extension"
    " WHERE extname = 'xform'";

/* A new watcher tells what is open, but not what is over. */
static const char *const past_sql =
    "SELECT ids AS opened, ids AS closed"
    "  FROM (SELECT coalesce(range_agg(int8range(alert_id, alert_id + 1)), '{}') AS ids"
    "          FROM xform.alerts"
    "         WHERE closed_at IS NOT NULL) AS past";

static const char *const news_sql =
    "SELECT alert_id, event, to_char(at, 'YYYY-MM-DD HH24:MI:SS') AS time, kind, subject, message,"
    "       concat_ws(', ', project, target) AS scope"
    "  FROM xform.alerts,"
    "       LATERAL (VALUES ('opened', opened_at, $1::int8multirange),"
    "                       ('closed', closed_at, $2::int8multirange)) AS e (event, at, told)"
    " WHERE at IS NOT NULL AND NOT alert_id <@ told AND ($3::text IS NULL OR project = $3)"
    " ORDER BY at, alert_id, event DESC";

static const char *const add_id_sql =
    "SELECT $1::int8multirange + int8multirange(int8range($2::bigint, $2::bigint + 1)) AS ids";

static const char *
default_state_file(const Watcher *watcher, const char *identity)
{
	const char *folder = getenv("XDG_STATE_HOME");
	char home[MAXPGPATH] = ".";
	Value key = value_to_string(
	    value_tuple(3, (Value[]){value_string(identity), value_string(watcher->project),
	                             value_string(watcher->webhook)}));

	get_home_path(home);
	return psprintf("%s/xform/watch-%.16s.json",
	                folder != NULL && *folder != '\0' ? folder : disk_path(home, ".local/state"),
	                bytes_hash(PG_SHA256, key.string, key.length));
}

static void
save(const Watcher *watcher)
{
	disk_replace(watcher->path, value_string(value_to_json(watcher->told, (JsonStyle){0})));
}

static void
recall(Watcher *watcher, const CommandLine *line)
{
	Value identity = dict_get(server_row(identity_sql), "identity");
	Value saved;

	watcher->path =
	    line->state_file != NULL ? line->state_file : default_state_file(watcher, identity.string);
	saved = disk_read(watcher->path);
	watcher->told = saved.kind == VALUE_STRING ? value_from_json(saved.string) : UNDEFINED;
	if (saved.kind == VALUE_STRING && dict_get_string(watcher->told, "identity") == NULL)
		runtime_raise(FAULT_VALUE, "\"%s\" is not a state file of \"xform watch\"", watcher->path);
	if (value_equals(dict_get(watcher->told, "identity"), identity))
		return;
	watcher->told = server_row(past_sql);
	dict_set(watcher->told, "identity", identity);
	save(watcher);
}

/* Slack reads <...> as a link or a mention, and a message may quote anybody's rows. */
static bool
post(const Watcher *watcher, Value text)
{
	static const char *const entities[][2] = {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}};
	Value message = value_dict();
	Response response;

	text = string_substring(text, 0, LONGEST_POST);
	for (Size i = 0; i < lengthof(entities); i++)
		text = string_replace(text, value_string(entities[i][0]), value_string(entities[i][1]), -1);
	dict_set(message, "text", text);
	response = http_post_json(watcher->webhook, value_to_json(message, (JsonStyle){0}));
	if (response.error != NULL)
		console_error(psprintf("could not post to the webhook: %s", response.error), NULL, NULL);
	return response.error == NULL;
}

/* False if some must wait, because the server or the webhook is away. */
static bool
tell_news(const Watcher *watcher)
{
	Value news = server_try(news_sql, dict_get_string(watcher->told, "opened"),
	                        dict_get_string(watcher->told, "closed"), watcher->project);

	list_each(alert, news)
	{
		const char *event = dict_get_string(*alert, "event");
		const char *headline =
		    psprintf("%s %s (%s)", dict_get_string(*alert, "kind"),
		             dict_get_string(*alert, "subject"), dict_get_string(*alert, "scope"));
		const char *text = strcmp(event, "opened") == 0
		                       ? psprintf("%s: %s", headline, dict_get_string(*alert, "message"))
		                       : psprintf("recovered: %s", headline);
		Value ids = server_try(add_id_sql, dict_get_string(watcher->told, event),
		                       dict_get_string(*alert, "alert_id"));

		if (list_count(ids) == 0 ||
		    (watcher->webhook != NULL && !post(watcher, value_string(text))))
			return false;
		dict_set(watcher->told, event, dict_get(list_items(ids)[0], "ids"));
		save(watcher);
		console_print(psprintf("%s %s", dict_get_string(*alert, "time"), text));
	}
	return news.kind != VALUE_UNDEFINED;
}

/* Returns when there may be news.  Looking now and then also shows that the connection is alive. */
static void
wait_for_notify(void)
{
	PGconn *connection = server_connection();
	PGnotify *notify = PQnotifies(connection);

	if (notify == NULL)
	{
		poll(&(struct pollfd){PQsocket(connection), POLLIN}, 1, LONGEST_WAIT_MILLISECONDS);
		PQconsumeInput(connection);
	}
	do
		PQfreemem(notify);
	while ((notify = PQnotifies(connection)) != NULL);
}

ExitCode
perform_watch(const CommandLine *line)
{
	Folder folder = folder_find(line, false);
	Profile profile = profile_read(line, &folder);
	Watcher watcher = {line->options->project,
	                   line->webhook ? line->webhook : getenv("XFORM_WEBHOOK_URL")};
	long delay = FIRST_RETRY_MILLISECONDS;

	console.output_is_data = true;
	server_connect(&profile);
	recall(&watcher, line);
	if (line->once)
		return tell_news(&watcher) ? EXIT_OK : EXIT_NOT_COMPLETED;

	console_say("Watching for alerts.");
	for (;;)
	{
		if ((PQstatus(server_connection()) == CONNECTION_OK || server_reconnect()) &&
		    server_try("LISTEN xform").kind != VALUE_UNDEFINED && tell_news(&watcher))
		{
			delay = FIRST_RETRY_MILLISECONDS;
			wait_for_notify();
			continue;
		}
		console_say("Trying again in %ld s.", delay / 1000);
		pg_usleep(delay * 1000);
		delay = Min(2 * delay, LONGEST_WAIT_MILLISECONDS);
	}
}

/*
 * server.c
 *		Connecting, querying and cancelling through libpq.
 */
#include "common/runtime.h"

#include <signal.h>

#include "cli/server.h"
#include "value/text.h"

#define COPY_CHUNK_BYTES (1024 * 1024)

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};

/* The functions are in the extension's schema.  A run stops when its client has vanished. */
static const char *const set_up_sql =
    "SELECT pg_catalog.set_config('search_path', extnamespace::pg_catalog.regnamespace::text, false),"
    "       pg_catalog.set_config('client_min_messages', 'notice', false),"
    "       pg_catalog.set_config('client_connection_check_interval', '1s', false)"
    "  FROM pg_catalog.pg_extension"
    " WHERE extname = 'xform'";

static PGconn *connection;
static PGcancel *canceller;
static const char *role;
static void (*notice_shower)(const PGresult *notice);
static volatile sig_atomic_t was_interrupted;

static void
receive_notice(void *arg, const PGresult *notice)
{
	if (notice_shower != NULL)
		notice_shower(notice);
}

void
server_on_notice(void (*show)(const PGresult *notice))
{
	notice_shower = show;
}

/* A second signal ends the program without waiting. */
static void
cancel_statement(int number)
{
	int saved_errno = errno;
	char error[256];

	was_interrupted = true;
	PQcancel(canceller, error, sizeof(error));
	errno = saved_errno;
}

static void
handle_signals(void (*handler)(int))
{
	for (Size i = 0; i < lengthof(stop_signals); i++)
	{
		struct sigaction action;

		/* One that is ignored, as under nohup, stays so. */
		if (sigaction(stop_signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
			sigaction(
			    stop_signals[i],
			    &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESETHAND | SA_RESTART},
			    NULL);
	}
}

static const char *
connection_error(void)
{
	return string_strip(value_string(PQerrorMessage(connection)), NONE, STRIP_RIGHT).string;
}

static void
check_result(const PGresult *result, ExecStatusType expected)
{
	const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);

	if (was_interrupted)
		console_fail("interrupted", NULL, NULL);
	if (PQresultStatus(result) == expected || PQresultStatus(result) == PGRES_COMMAND_OK)
		return;
	console_fail(message != NULL ? message : connection_error(),
	             PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL),
	             PQresultErrorField(result, PG_DIAG_MESSAGE_HINT));
}

/* The values point into the result, which is kept if it has any. */
Value
server_run(bool may_lose_connection, const char *const *sql_and_parameters, int count)
{
	Value rows = value_list();
	PGresult *result;

	handle_signals(cancel_statement);
	result = PQexecParams(connection, sql_and_parameters[0], count - 1, NULL,
	                      sql_and_parameters + 1, NULL, NULL, false);
	handle_signals(SIG_DFL);
	if (may_lose_connection && !was_interrupted && PQstatus(connection) != CONNECTION_OK)
		return UNDEFINED;
	check_result(result, PGRES_TUPLES_OK);
	for (int i = 0; i < PQntuples(result); i++)
	{
		Value row = value_dict_with_room(PQnfields(result));

		for (int column = 0; column < PQnfields(result); column++)
			dict_set(row, PQfname(result, column),
			         value_string(PQgetisnull(result, i, column) ? NULL
			                                                     : PQgetvalue(result, i, column)));
		list_push(rows, row);
	}
	if (list_count(rows) == 0)
		PQclear(result);
	return rows;
}

void
server_copy(const char *sql, const StringInfoData *rows)
{
	check_result(PQexec(connection, sql), PGRES_COPY_IN);
	for (int sent = 0; sent < rows->len; sent += COPY_CHUNK_BYTES)
		PQputCopyData(connection, rows->data + sent, Min(rows->len - sent, COPY_CHUNK_BYTES));
	PQputCopyEnd(connection, NULL);
	for (PGresult *result; (result = PQgetResult(connection)) != NULL;)
		check_result(result, PGRES_COMMAND_OK);
}

static NO_RETURN void
raise_missing_extension(void)
{
	bool is_installed =
	    list_count(server_query(
	        "SELECT FROM pg_catalog.pg_available_extensions WHERE name = 'xform'")) > 0;

	runtime_raise_with_hint(
	    FAULT_UNDEFINED,
	    is_installed
	        ? "As a superuser, run in that database: CREATE EXTENSION xform;"
	        : "Install xform on the server (make install); then, as a superuser, run in that database: CREATE EXTENSION xform;",
	    "database \"%s\" does not have the extension xform", PQdb(connection));
}

static void
set_up_session(void)
{
	PQfreeCancel(canceller);
	canceller = PQgetCancel(connection);
	if (list_count(server_query(set_up_sql)) == 0)
		raise_missing_extension();
	if (role != NULL && *role != '\0')
		server_query("SELECT set_config('role', $1, false)", role);
}

void
server_connect(const Profile *profile)
{
	Value parameters = dict_copy(profile->parameters);
	const char **keywords;
	const char **values;

	dict_set(parameters, "fallback_application_name", value_string("xform"));
	dict_set(parameters, "client_encoding", value_string("UTF8"));
	keywords = palloc0((dict_count(parameters) + 1) * sizeof(char *));
	values = palloc0((dict_count(parameters) + 1) * sizeof(char *));
	for (int i = 0; i < dict_count(parameters); i++)
	{
		keywords[i] = dict_entries(parameters)[i].key.string;
		values[i] = dict_entries(parameters)[i].value.string;
	}
	connection = PQconnectdbParams(keywords, values, false);
	if (PQstatus(connection) != CONNECTION_OK)
		console_fail(connection_error(), NULL,
		             profile->path ? psprintf("Check the target \"%s\" in %s.", profile->target,
		                                      profile->path)
		                           : NULL);
	PQsetNoticeReceiver(connection, receive_notice, NULL);
	role = profile->role;
	set_up_session();
}

bool
server_reconnect(void)
{
	PQreset(connection);
	if (PQstatus(connection) != CONNECTION_OK)
		return false;
	set_up_session();
	return true;
}

PGconn *
server_connection(void)
{
	return connection;
}

/*
 * server.h
 *		The client's one connection.
 */
#ifndef XFORM_SERVER_H
#define XFORM_SERVER_H

#include "libpq-fe.h"

#include "cli/profile.h"

/* Connects, takes the profile's role, and checks that the extension is there. */
extern void server_connect(const Profile *profile);

/* After the connection was lost.  False if the server is still away. */
extern bool server_reconnect(void);

extern PGconn *server_connection(void);

/* What becomes of the server's notices; NULL drops them. */
extern void server_on_notice(void (*show)(const PGresult *notice));

/*
 * Runs a statement whose parameters are text or NULL, and gives a list of rows: dicts of strings
 * and none.  An error ends the program, and a signal meanwhile cancels the statement.
 */
#define server_query(...) server_run(false, TEXTS(__VA_ARGS__))
#define server_row(...) value_get_item(server_query(__VA_ARGS__), value_int(0))

/* The same, but undefined if the connection is lost. */
#define server_try(...) server_run(true, TEXTS(__VA_ARGS__))

#define TEXTS(...) (const char *[]){__VA_ARGS__}, lengthof(((const char *[]){__VA_ARGS__}))
extern Value server_run(bool may_lose_connection, const char *const *sql_and_parameters, int count);

/* Runs COPY FROM STDIN with these rows. */
extern void server_copy(const char *sql, const StringInfoData *rows);

#endif

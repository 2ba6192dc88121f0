/*
 * settings.h
 *		The YAML that the client itself must understand, and the Jinja in it.
 */
#ifndef XFORM_CLI_SETTINGS_H
#define XFORM_CLI_SETTINGS_H

#include "value/value.h"

/* A dict; an empty one if the file is empty or missing. */
extern Value settings_read(const char *path);

/* What var() gives.  The text is that of --vars, and may be NULL. */
extern void settings_use_vars(const char *text);

/* Renders the strings in a value, with env_var() and var(). */
extern Value settings_render(Value value, Place place);

/* The rendered value of a dict's key, from the file at the path; undefined if it is missing. */
extern Value settings_get(Value dict, const char *key, const char *path);

/* The same as text; NULL if it is missing or null. */
extern const char *settings_text(Value dict, const char *key, const char *path);

#endif

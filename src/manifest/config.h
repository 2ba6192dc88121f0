/*
 * config.h
 *		The config keys: their types and defaults, and how a nearer value meets a farther one.
 */
#ifndef XFORM_CONFIG_H
#define XFORM_CONFIG_H

#include "manifest/node.h"

/* What a field may hold. */
typedef enum Shape
{
	SHAPE_TEXT = 1 << 0,
	SHAPE_BOOL = 1 << 1,
	SHAPE_INT = 1 << 2,
	SHAPE_MAP = 1 << 3,
	SHAPE_LIST = 1 << 4,  /* of anything, or of mappings if the field has members */
	SHAPE_TEXTS = 1 << 5, /* a list of text; one text stands for a list of one */
	SHAPE_ANY = 1 << 6,
	SHAPE_ANY_CASE = 1 << 7, /* of the choices */
	SHAPE_REQUIRED = 1 << 8
} Shape;

/* The name of a field that stands for every key not listed. */
#define ANY_OTHER_KEY "*"

/* A key of a YAML mapping or of config().  A row with a NULL name ends a table. */
typedef struct Field
{
	const char *name;
	int shapes;
	const char *fallback;        /* JSON; NULL leaves the key out unless it is set */
	const char *choices;         /* "a, b, c", if the text must be one of them */
	const struct Field *members; /* of the mapping, or of each mapping in the list */
} Field;

typedef enum MergeRule
{
	COMBINE_REPLACE,
	COMBINE_IF_SET, /* replaced, except by none; nor does none change those below */
	COMBINE_APPEND,
	COMBINE_HOOKS,  /* appended, and each has a place of its own */
	COMBINE_UPDATE, /* key by key */
	COMBINE_GRANTS  /* key by key, but "+key" appends */
} MergeRule;

typedef struct ConfigKey
{
	Field field;
	int resource_types; /* a TYPE_BIT for each that has the key */
	MergeRule merge;
} ConfigKey;

/* Settings from one place, or several merged.  Undefined members count as empty. */
typedef struct Config
{
	Value values;
	Value unrendered; /* as written */
	Value places;     /* by key, from config_place_to_value(); for hooks, a list of those */
} Config;

/* The property of a node that holds its Config.places. */
#define CONFIG_PLACES_PROPERTY "_config_places"

extern const Field quoting_fields[];
extern const Field freshness_fields[];

/* NULL if resources of this type have no such key. */
extern const ConfigKey *config_find_key(ResourceType type, const char *name);

/* For a key that config_find_key() does not know: the one that it must have meant, or NULL. */
extern const char *config_near_miss(ResourceType type, const char *name);

/* Whether the setting asks for something that xform knows of and cannot do. */
extern bool config_is_unsupported(ResourceType type, const char *name, Value value);

extern Config config_defaults(ResourceType type);

/* The base with the nearer settings on top.  Changes neither, and shares what it can. */
extern Config config_merge(ResourceType type, Config base, Config nearer);

extern Value config_place_to_value(Place place);

/* Its "pre-hook" or "post-hook".  On a type that has none, that is a custom key of any shape. */
extern Value config_hooks(const Resource *node, const char *key);

/* Where the key was last set, or else where the node is. */
extern Place config_place(const Resource *node, const char *key);

/* Where an item of "pre-hook" or "post-hook" was written. */
extern Place config_hook_place(const Resource *node, const char *key, int index);

#endif

/*
 * files.c
 *		A project's files, and the versions of them that runs have used.
 */
#include "postgres.h"

#include "base/memory.h"
#include "catalog/access.h"
#include "catalog/files.h"

/* A change to the files means that they are no longer known to be those of a git commit. */
#define FORGET_COMMIT_IF(changed)                                                                  \
	" UPDATE xform.stored_projects"                                                                \
	"    SET git_commit = NULL"                                                                    \
	"  WHERE name = $1 AND git_commit IS NOT NULL AND EXISTS (SELECT FROM " changed ")"

static const char *const put_sql =
    "WITH written AS ("
    "  INSERT INTO xform.stored_files AS old (project, path, content, hash)"
    "  VALUES ($1, $2, $3, sha256(convert_to($3, 'UTF8')))"
    "  ON CONFLICT (project, path) DO UPDATE"
    "    SET content = excluded.content, hash = excluded.hash"
    "  WHERE old.hash <> excluded.hash"
    "  RETURNING 1)" FORGET_COMMIT_IF("written");

static const char *const exists_sql =
    "SELECT FROM xform.stored_files"
    " WHERE project = $1 AND path = $2";

static const char *const delete_sql =
    "WITH deleted AS ("
    "  DELETE FROM xform.stored_files"
    "   WHERE project = $1 AND path = $2"
    "  RETURNING 1)" FORGET_COMMIT_IF("deleted");

static const char *const others_sql =
    "SELECT path FROM xform.stored_files WHERE project = $1"
    " EXCEPT "
    "SELECT unnest($2::text[])";

static const char *const read_sql =
    "SELECT path, content"
    "  FROM xform.stored_files"
    " WHERE project = $1"
    " ORDER BY path";

/*
 * One statement, so that what is kept is what is read.  Two runs may both keep a version: a
 * unique index would make one wait for the other's transaction, which inline can be long.
 */
static const char *const read_and_keep_sql =
    "WITH files AS ("
    "  SELECT path, content, hash FROM xform.stored_files WHERE project = $1 ORDER BY path),"
    " version AS ("
    "  SELECT encode(sha256(string_agg(convert_to(path, 'UTF8') || hash, '')), 'hex') AS code_hash,"
    "         array_agg(path) AS paths, array_agg(hash) AS hashes"
    "    FROM files),"
    " new_version AS ("
    "  INSERT INTO xform.stored_versions (project, code_hash, paths, hashes)"
    "  SELECT $1, code_hash, paths, hashes"
    "    FROM version v"
    "   WHERE code_hash IS NOT NULL"
    "     AND NOT EXISTS (SELECT FROM xform.stored_versions"
    "                      WHERE project = $1 AND code_hash = v.code_hash)"
    "  RETURNING 1),"
    " new_contents AS ("
    "  INSERT INTO xform.stored_contents (project, hash, content)"
    "  SELECT DISTINCT ON (hash) $1, hash, content"
    "    FROM files"
    "   WHERE EXISTS (SELECT FROM new_version)"
    "     AND hash IN (SELECT hash FROM files"
    "                  EXCEPT SELECT hash FROM xform.stored_contents WHERE project = $1))"
    " SELECT path, content, (SELECT code_hash FROM version) AS code_hash"
    "   FROM files"
    "  ORDER BY path";

static const char *const read_of_run_sql =
    "SELECT c.content"
    "  FROM xform.stored_runs r"
    "  JOIN xform.stored_versions v USING (project, code_hash)"
    "  JOIN xform.stored_contents c"
    "    ON c.project = r.project AND c.hash = v.hashes[array_position(v.paths, $2::text)]"
    " WHERE r.run_id = $1"
    " LIMIT 1";

bool
files_put(const Project *project, const ProjectFile *file)
{
	if (project_file_holds_credentials(file))
	{
		ereport(NOTICE, errmsg("not storing \"%s\", which may hold credentials", file->path));
		return false;
	}
	catalog_query(put_sql, value_string(project->name), value_string(file->path),
	              value_string(file->content));
	return true;
}

bool
files_exists(const Project *project, const char *path)
{
	return !value_is_absent(
	    catalog_row(exists_sql, value_string(project->name), value_string(path)));
}

void
files_delete(const Project *project, const char *path)
{
	catalog_query(delete_sql, value_string(project->name), value_string(path));
}

void
files_keep_only(const Project *project, const List *paths)
{
	Value kept = value_list();
	Value others;
	ListCell *cell;

	foreach(cell, paths)
		list_push(kept, value_string(lfirst(cell)));
	others = catalog_query(others_sql, value_string(project->name), kept);
	list_each(row, others)
		files_delete(project, dict_get_string(*row, "path"));
}

List *
files_query(const char *sql, Value key, Value *first_row)
{
	MemoryContext memory = MemoryContextSwitchTo(memory_create_for_files());
	Value rows = catalog_query(sql, key);
	List *files = NIL;

	list_each(row, rows)
	{
		ProjectFile *file = palloc(sizeof(ProjectFile));

		file->path = dict_get_string(*row, "path");
		file->content = dict_get_string(*row, "content");
		files = lappend(files, file);
	}
	MemoryContextSwitchTo(memory);
	if (first_row)
		*first_row = catalog_first(rows);
	return files;
}

List *
files_read(const char *project)
{
	return files_query(read_sql, value_string(project), NULL);
}

List *
files_read_and_keep(const char *project, const char **code_hash)
{
	Value row;
	List *files = files_query(read_and_keep_sql, value_string(project), &row);

	*code_hash = dict_get_string(row, "code_hash");
	return files;
}

const char *
files_read_of_run(int64 run_id, const char *path)
{
	MemoryContext memory = MemoryContextSwitchTo(memory_create_for_files());
	Value row = catalog_row(read_of_run_sql, value_int(run_id), value_string(path));

	MemoryContextSwitchTo(memory);
	return dict_get_string(row, "content");
}

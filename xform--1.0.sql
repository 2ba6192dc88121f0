-- xform 1.0
--
-- 1. Tables, which only the extension reads and writes
-- 2. Projects, files and targets
-- 3. The parsed project
-- 4. History
-- 5. Commands that run
-- 6. Commands that change nothing
-- 7. Schedules
-- 8. Monitoring
-- 9. Dumps
-- 10. Privileges

\echo Use "CREATE EXTENSION xform" to load this file. \quit

DO $$
BEGIN
    IF pg_catalog.getdatabaseencoding() NOT IN ('UTF8', 'SQL_ASCII') THEN
        RAISE feature_not_supported USING
            MESSAGE = pg_catalog.format('xform does not support the database encoding %s',
                                        pg_catalog.getdatabaseencoding()),
            HINT = 'Use a database with the encoding UTF8.';
    END IF;
END
$$;

CREATE SCHEMA xform;
COMMENT ON SCHEMA xform IS 'dbt projects and their history';


-- 1. Tables, which only the extension reads and writes
--
-- They have no foreign keys: a parallel pg_restore fills an extension's tables in any order.

CREATE FUNCTION xform.cluster_id() RETURNS bigint
    AS 'MODULE_PATHNAME', 'xform_cluster_id' LANGUAGE C STABLE;
COMMENT ON FUNCTION xform.cluster_id IS 'the system identifier, within which role OIDs hold';

CREATE FUNCTION xform.database_id() RETURNS text
    LANGUAGE sql STABLE
    RETURN (SELECT xform.cluster_id() || '/' || oid
              FROM pg_catalog.pg_database
             WHERE datname = current_database());
COMMENT ON FUNCTION xform.database_id IS 'what tells this database from any copy of it';

-- As a regclass, one relation that a restore lacks would fail the COPY of every other's row.
CREATE TYPE xform.relation;
CREATE FUNCTION xform.relation_in(cstring) RETURNS xform.relation
    AS 'MODULE_PATHNAME', 'xform_relation_in' LANGUAGE C STABLE STRICT;
CREATE FUNCTION xform.relation_out(xform.relation) RETURNS cstring
    AS 'regclassout' LANGUAGE internal STABLE STRICT;
CREATE TYPE xform.relation (INPUT = xform.relation_in, OUTPUT = xform.relation_out, LIKE = oid);
CREATE CAST (xform.relation AS oid) WITHOUT FUNCTION AS IMPLICIT;
CREATE CAST (regclass AS xform.relation) WITHOUT FUNCTION AS ASSIGNMENT;
COMMENT ON TYPE xform.relation IS 'a regclass that reads an unknown name as no relation';

CREATE TABLE xform.stored_projects (
    name text PRIMARY KEY CONSTRAINT name_is_not_empty CHECK (name <> ''),
    owner_oid oid NOT NULL,
    owner_name name NOT NULL,
    cluster_id bigint NOT NULL DEFAULT xform.cluster_id(),
    git_commit text,
    keep_history interval CONSTRAINT keep_history_is_positive CHECK (keep_history > '0'),
    created_at timestamptz NOT NULL DEFAULT now()
);
COMMENT ON TABLE xform.stored_projects IS 'private; see xform.projects';

CREATE TABLE xform.stored_files (
    project text,
    path text COLLATE "C",
    content text NOT NULL,
    hash bytea NOT NULL,
    PRIMARY KEY (project, path)
);
COMMENT ON TABLE xform.stored_files IS 'private; see xform.files';

CREATE TABLE xform.stored_targets (
    project text,
    name text,
    schema text NOT NULL
        CONSTRAINT schema_has_1_to_63_bytes CHECK (octet_length(schema) BETWEEN 1 AND 63),
    threads integer NOT NULL CONSTRAINT threads_is_positive CHECK (threads > 0),
    timezone text,
    search_path text,
    vars jsonb NOT NULL CONSTRAINT vars_is_an_object CHECK (jsonb_typeof(vars) = 'object'),
    env jsonb NOT NULL CONSTRAINT env_is_an_object CHECK (jsonb_typeof(env) = 'object'),
    is_default boolean NOT NULL,
    CONSTRAINT one_target_of_each_name PRIMARY KEY (project, name)
);
CREATE UNIQUE INDEX one_default_target ON xform.stored_targets (project) WHERE is_default;
COMMENT ON TABLE xform.stored_targets IS 'private; see xform.targets';

CREATE TABLE xform.stored_relations (
    schema text COLLATE "C",
    name text COLLATE "C",
    relation xform.relation NOT NULL,
    project text NOT NULL,
    unique_id text NOT NULL,
    notes jsonb NOT NULL,
    PRIMARY KEY (schema, name)
);
COMMENT ON TABLE xform.stored_relations IS 'private; the relations that xform built';

-- Not dumped: a proof speaks of this database's files and transactions.
CREATE TABLE xform.stored_proofs (
    project text COLLATE "C",
    target text COLLATE "C",
    unique_id text COLLATE "C",
    proof text NOT NULL,
    PRIMARY KEY (project, target, unique_id)
);
COMMENT ON TABLE xform.stored_proofs IS 'private; what each table and test was last made from';

-- A cache, and so unlogged.  It has no key, so that no run waits for another to add to it.
CREATE UNLOGGED TABLE xform.stored_tallies (
    tablespace oid NOT NULL,
    file oid NOT NULL,
    saved_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    tallies text NOT NULL
);
CREATE INDEX ON xform.stored_tallies (file, saved_at);
COMMENT ON TABLE xform.stored_tallies IS 'private; fingerprints of the settled parts of large tables';

CREATE TABLE xform.stored_versions (
    project text NOT NULL,
    code_hash text COLLATE "C" NOT NULL,
    paths text[] NOT NULL,
    hashes bytea[] NOT NULL
);
CREATE INDEX ON xform.stored_versions (project, code_hash);
COMMENT ON TABLE xform.stored_versions IS 'private; each set of files that a run has used';

CREATE TABLE xform.stored_contents (
    project text NOT NULL,
    hash bytea NOT NULL,
    content text NOT NULL
);
CREATE INDEX ON xform.stored_contents (project, hash);
COMMENT ON TABLE xform.stored_contents IS 'private; the text of those files';

CREATE TABLE xform.stored_runs (
    run_id bigserial PRIMARY KEY,
    project text NOT NULL,
    command text NOT NULL,
    status text NOT NULL DEFAULT 'running',
    started_at timestamptz NOT NULL,
    finished_at timestamptz,
    code_hash text,
    git_commit text,
    command_line text NOT NULL,
    scope text NOT NULL,        -- the command and its selection
    target text NOT NULL,
    vars jsonb NOT NULL,
    schedule text,
    retry_of bigint,
    invocation_id uuid NOT NULL,
    pid integer NOT NULL,
    board bigint,               -- its shared memory; NULL for an inline run
    critical_path text[],
    message text
);
CREATE INDEX ON xform.stored_runs (project, run_id);
CREATE INDEX ON xform.stored_runs (project) WHERE status = 'running';
COMMENT ON TABLE xform.stored_runs IS 'private; see xform.runs';

CREATE TABLE xform.stored_results (
    run_id bigint,
    unique_id text COLLATE "C",
    resource_type text NOT NULL,
    name text NOT NULL,
    status text NOT NULL,
    failures bigint,
    rows_affected bigint,
    started_at timestamptz NOT NULL,
    finished_at timestamptz NOT NULL,
    message text,
    reason text,
    compiled_sql text,
    details jsonb,
    PRIMARY KEY (run_id, unique_id)
);
CREATE INDEX ON xform.stored_results (unique_id, run_id)
    WHERE status = 'success' AND resource_type IN ('model', 'seed', 'snapshot');
COMMENT ON TABLE xform.stored_results IS 'private; see xform.results';

CREATE TABLE xform.stored_pins (
    run_id bigint PRIMARY KEY,
    project text NOT NULL,
    label text,
    pinned_at timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT one_pin_of_each_label UNIQUE (project, label)
);
COMMENT ON TABLE xform.stored_pins IS 'private; see xform.pins';

CREATE TABLE xform.stored_builds (
    build_id bigserial PRIMARY KEY,
    project text NOT NULL,
    schema text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    run_id bigint NOT NULL,
    built_at timestamptz NOT NULL,
    replaced_at timestamptz,
    kept_as text,               -- in the schema xform_builds; NULL while the live table has the rows
    pinned_by bigint[] NOT NULL DEFAULT '{}'
);
CREATE INDEX ON xform.stored_builds (schema, name);
COMMENT ON TABLE xform.stored_builds IS 'private; the builds that are kept or pinned';

CREATE TABLE xform.stored_schedules (
    project text,
    name text CONSTRAINT name_is_not_empty CHECK (name <> ''),
    schedule text NOT NULL,
    steps text[] NOT NULL,
    target text,
    timezone text NOT NULL,
    timeout interval CONSTRAINT timeout_is_positive CHECK (timeout > '0'),
    retries integer NOT NULL DEFAULT 0
        CONSTRAINT retries_is_0_to_20 CHECK (retries BETWEEN 0 AND 20),
    retry_delay interval NOT NULL DEFAULT '1 minute'
        CONSTRAINT retry_delay_is_1_second_to_1_day CHECK (retry_delay BETWEEN '1 second' AND '1 day'),
    paused boolean NOT NULL DEFAULT false,
    home text NOT NULL DEFAULT xform.database_id(),
    next_run_at timestamptz NOT NULL,
    requested boolean NOT NULL DEFAULT false,

    -- The latest attempt
    pid integer,
    attempt integer NOT NULL DEFAULT 0,
    step integer,
    step_started_at timestamptz,
    retry_at timestamptz,
    last_started_at timestamptz,
    last_finished_at timestamptz,
    last_status text,
    last_message text,
    CONSTRAINT one_schedule_of_each_name PRIMARY KEY (project, name)
);
COMMENT ON TABLE xform.stored_schedules IS 'private; see xform.schedules';

CREATE TABLE xform.stored_alerts (
    alert_id bigserial PRIMARY KEY,
    project text NOT NULL,
    target text NOT NULL,
    kind text NOT NULL,
    subject text NOT NULL,
    message text NOT NULL,
    run_id bigint,
    occurrences integer NOT NULL DEFAULT 1,
    opened_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    last_seen_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    closed_at timestamptz
);
CREATE UNIQUE INDEX ON xform.stored_alerts (project, target, kind, md5(subject))
    WHERE closed_at IS NULL;
COMMENT ON TABLE xform.stored_alerts IS 'private; see xform.alerts';

CREATE TABLE xform.stored_source_columns (
    project text NOT NULL,
    target text NOT NULL,
    relation text NOT NULL,
    columns text[] NOT NULL
);
CREATE INDEX ON xform.stored_source_columns (project, target, relation);
COMMENT ON TABLE xform.stored_source_columns IS 'private; the sources as runs last saw them';

CREATE TABLE xform.stored_changes (
    snapshot xform.relation NOT NULL,
    position bigserial,
    transaction_position bigint NOT NULL,   -- that of the transaction's first change
    changed_at timestamptz NOT NULL,
    column_names text[] NOT NULL,
    old_values text[],
    new_values text[]
);
ALTER TABLE xform.stored_changes REPLICA IDENTITY FULL;
COMMENT ON TABLE xform.stored_changes IS 'private; see xform.captured_changes';

-- pglz would take most of the time of loading a large seed, and not every server has lz4.
ALTER TABLE xform.stored_files ALTER content SET STORAGE EXTERNAL;
ALTER TABLE xform.stored_contents ALTER content SET STORAGE EXTERNAL;


-- 2. Projects, files and targets

-- In the cluster that recorded it the owner is its OID, so that it follows a rename and a new role
-- of the same name inherits nothing.  After a restore elsewhere it is the name.
CREATE VIEW xform.project_owners AS
SELECT p.name,
       CASE WHEN p.cluster_id = xform.cluster_id()
            THEN (SELECT oid FROM pg_catalog.pg_roles WHERE oid = p.owner_oid)
            ELSE (SELECT oid FROM pg_catalog.pg_roles WHERE rolname = p.owner_name)
       END AS owner,
       p.git_commit,
       p.keep_history,
       p.created_at
  FROM xform.stored_projects p;
COMMENT ON VIEW xform.project_owners IS 'private; see xform.projects';

CREATE FUNCTION xform.current_project() RETURNS text
    AS 'MODULE_PATHNAME', 'xform_current_project' LANGUAGE C STABLE;
COMMENT ON FUNCTION xform.current_project IS 'the setting xform.project';

CREATE VIEW xform.projects WITH (security_barrier) AS
SELECT name, owner::regrole, git_commit, keep_history, created_at
  FROM xform.project_owners
 WHERE coalesce(pg_has_role(owner, 'USAGE'),
                (SELECT rolsuper FROM pg_catalog.pg_roles WHERE rolname = current_user));
COMMENT ON VIEW xform.projects IS 'the projects whose owner is a role of the current user';

CREATE FUNCTION xform.write_project() RETURNS trigger
    AS 'MODULE_PATHNAME', 'xform_write_project' LANGUAGE C;
CREATE TRIGGER write_project INSTEAD OF INSERT OR UPDATE ON xform.projects
    FOR EACH ROW EXECUTE FUNCTION xform.write_project();

CREATE FUNCTION xform_drop_project(
    name text
) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION xform_drop_project IS 'remove a project and its history; its tables stay';

CREATE VIEW xform.files WITH (security_barrier) AS
SELECT path, content
  FROM xform.stored_files
 WHERE project = (SELECT name FROM xform.projects WHERE name = xform.current_project());
COMMENT ON VIEW xform.files IS 'the files of the current project; adding a path again replaces it';

CREATE VIEW xform.file_hashes WITH (security_barrier) AS
SELECT path, hash
  FROM xform.stored_files
 WHERE project = (SELECT name FROM xform.projects WHERE name = xform.current_project());
COMMENT ON VIEW xform.file_hashes IS 'the SHA-256 of each file, so that a loader can skip it';

CREATE FUNCTION xform.write_file() RETURNS trigger
    AS 'MODULE_PATHNAME', 'xform_write_file' LANGUAGE C;
CREATE TRIGGER write_file INSTEAD OF INSERT OR UPDATE OR DELETE ON xform.files
    FOR EACH ROW EXECUTE FUNCTION xform.write_file();

CREATE FUNCTION xform_load(
    directory text,
    project text DEFAULT NULL
) RETURNS integer
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION xform_load IS 'make a folder on the server the files of a project';

CREATE VIEW xform.targets WITH (security_barrier) AS
SELECT project, name, schema, threads, timezone, vars, env, is_default, search_path
  FROM xform.stored_targets
 WHERE project IN (SELECT name FROM xform.projects);
COMMENT ON VIEW xform.targets IS 'where projects build: profiles.yml, less the credentials';

CREATE FUNCTION xform.write_target() RETURNS trigger
    AS 'MODULE_PATHNAME', 'xform_write_target' LANGUAGE C;
CREATE TRIGGER write_target INSTEAD OF INSERT OR UPDATE OR DELETE ON xform.targets
    FOR EACH ROW EXECUTE FUNCTION xform.write_target();


-- 3. The parsed project

CREATE FUNCTION xform.parsed_nodes(
    resource_type text DEFAULT NULL
) RETURNS TABLE (unique_id text, type text, name text, package text, path text, line integer,
                 schema text, alias text, sql text, config jsonb, properties jsonb, parents text[])
    AS 'MODULE_PATHNAME', 'xform_parsed_nodes' LANGUAGE C STABLE;
COMMENT ON FUNCTION xform.parsed_nodes IS 'the nodes of the current project that parse';

CREATE FUNCTION xform.parsed_macros()
RETURNS TABLE (unique_id text, name text, package text, path text, line integer, sql text,
               properties jsonb)
    AS 'MODULE_PATHNAME', 'xform_parsed_macros' LANGUAGE C STABLE;
COMMENT ON FUNCTION xform.parsed_macros IS 'the macros of the current project and its packages';

CREATE VIEW xform.models AS
SELECT name, sql, unique_id, package, path, schema, alias,
       config ->> 'materialized' AS materialized, properties ->> 'description' AS description,
       config
  FROM xform.parsed_nodes('model');
COMMENT ON VIEW xform.models IS 'models; inserting (name, sql) writes models/<name>.sql';

CREATE FUNCTION xform.write_model() RETURNS trigger
    AS 'MODULE_PATHNAME', 'xform_write_model' LANGUAGE C;
CREATE TRIGGER write_model INSTEAD OF INSERT OR UPDATE OR DELETE ON xform.models
    FOR EACH ROW EXECUTE FUNCTION xform.write_model();

CREATE VIEW xform.tests AS
SELECT name, unique_id, package, path, line,
       CASE WHEN type = 'unit_test' THEN 'unit'
            WHEN properties -> 'test_metadata' ? 'name' THEN 'generic'
            ELSE 'singular'
       END AS test_type,
       properties ->> 'attached_node' AS attached_node, properties ->> 'column_name' AS column_name,
       config
  FROM xform.parsed_nodes()
 WHERE type IN ('test', 'unit_test');
COMMENT ON VIEW xform.tests IS 'data tests and unit tests';

CREATE VIEW xform.snapshots AS
SELECT name, sql, unique_id, package, path, schema, alias,
       properties ->> 'description' AS description, config
  FROM xform.parsed_nodes('snapshot');
COMMENT ON VIEW xform.snapshots IS 'snapshots';

CREATE VIEW xform.seeds AS
SELECT name, unique_id, package, path, schema, alias, properties ->> 'description' AS description,
       config
  FROM xform.parsed_nodes('seed');
COMMENT ON VIEW xform.seeds IS 'seeds';

CREATE VIEW xform.sources AS
SELECT properties ->> 'source_name' AS source_name, name, unique_id, package, path, line, schema,
       alias AS identifier, properties ->> 'description' AS description, config
  FROM xform.parsed_nodes('source');
COMMENT ON VIEW xform.sources IS 'source tables';

CREATE VIEW xform.exposures AS
SELECT name, unique_id, package, path, line, properties ->> 'type' AS type,
       properties -> 'owner' AS owner, properties ->> 'url' AS url,
       properties ->> 'description' AS description, config
  FROM xform.parsed_nodes('exposure');
COMMENT ON VIEW xform.exposures IS 'exposures';

CREATE VIEW xform.macros AS
SELECT name, sql, unique_id, package, path, line, properties ->> 'description' AS description
  FROM xform.parsed_macros();
COMMENT ON VIEW xform.macros IS 'macros, less the bundled ones';

CREATE VIEW xform.edges AS
SELECT parent, unique_id AS child
  FROM xform.parsed_nodes(), unnest(parents) AS parent;
COMMENT ON VIEW xform.edges IS 'the graph, by unique id';


-- 4. History

CREATE FUNCTION xform.run_is_alive(
    pid integer,
    started_at timestamptz
) RETURNS boolean
    AS 'MODULE_PATHNAME', 'xform_run_is_alive' LANGUAGE C STRICT;
COMMENT ON FUNCTION xform.run_is_alive IS 'whether the process that started a run still exists';

CREATE FUNCTION xform.is_failure(
    status text
) RETURNS boolean
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN status IN ('error', 'fail', 'runtime error', 'partial success');
COMMENT ON FUNCTION xform.is_failure IS 'whether a node with this status fails its run';

CREATE VIEW xform.runs WITH (security_barrier) AS
SELECT run_id, project, command,
       CASE WHEN status = 'running' AND NOT xform.run_is_alive(pid, started_at) THEN 'interrupted'
            ELSE status
       END AS status,
       started_at, finished_at, code_hash, git_commit, finished_at - started_at AS duration,
       command_line, target, vars,
       CASE WHEN board IS NULL THEN 'inline' ELSE 'workers' END AS mode,
       schedule, retry_of, invocation_id, critical_path, message
  FROM xform.stored_runs
 WHERE project IN (SELECT name FROM xform.projects);
COMMENT ON VIEW xform.runs IS 'every run of the projects in xform.projects';

CREATE VIEW xform.results WITH (security_barrier) AS
SELECT run_id, unique_id, resource_type, name, status, failures, rows_affected,
       finished_at - started_at AS duration, message, reason, started_at, finished_at,
       compiled_sql, details
  FROM xform.stored_results
 WHERE run_id IN (SELECT run_id
                    FROM xform.stored_runs
                   WHERE project IN (SELECT name FROM xform.projects));
COMMENT ON VIEW xform.results IS 'what became of each node in each run';

CREATE VIEW xform.last_results WITH (security_barrier) AS
SELECT *
  FROM xform.results
 WHERE run_id = (SELECT max(run_id) FROM xform.stored_runs WHERE project = xform.current_project());
COMMENT ON VIEW xform.last_results IS 'the results of the latest run of the current project';

CREATE VIEW xform.run_files WITH (security_barrier) AS
SELECT r.run_id, f.path,
       (SELECT content
          FROM xform.stored_contents c
         WHERE c.project = r.project AND c.hash = f.hash
         LIMIT 1) AS content
  FROM xform.stored_runs r,
       LATERAL (SELECT paths, hashes
                  FROM xform.stored_versions v
                 WHERE v.project = r.project AND v.code_hash = r.code_hash
                 LIMIT 1) v,
       unnest(v.paths, v.hashes) AS f (path, hash)
 WHERE r.project IN (SELECT name FROM xform.projects);
COMMENT ON VIEW xform.run_files IS 'the files that each run used';

CREATE FUNCTION xform_code(
    run_id bigint
) RETURNS TABLE (path text, content text)
    LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT f.path, f.content FROM xform.run_files f WHERE f.run_id = xform_code.run_id;
END;
COMMENT ON FUNCTION xform_code IS 'the files that a run used';

CREATE VIEW xform.captured_changes WITH (security_barrier) AS
SELECT snapshot::oid::regclass, position, transaction_position, changed_at, column_names,
       old_values, new_values
  FROM xform.stored_changes
 WHERE snapshot::oid IN (SELECT oid FROM pg_catalog.pg_class
                          WHERE relhastriggers AND pg_catalog.pg_has_role(relowner, 'USAGE'));
COMMENT ON VIEW xform.captured_changes IS 'the changes that wait for the next run of a snapshot';

CREATE FUNCTION xform.capture_change() RETURNS trigger
    AS 'MODULE_PATHNAME', 'xform_capture_change' LANGUAGE C;
COMMENT ON FUNCTION xform.capture_change IS 'queues a change to the source of a snapshot';

CREATE VIEW xform.known_builds AS
SELECT r.project, r.unique_id, r.notes #>> '{build,target}' AS target, r.schema, r.name, b.*
  FROM xform.stored_relations r,
       LATERAL (SELECT (notes #> '{build,run_id}')::bigint AS run_id,
                       (notes #>> '{build,at}')::timestamptz AS built_at) live,
       LATERAL (SELECT build_id, s.run_id, s.built_at, replaced_at, kept_as, pinned_by
                  FROM xform.stored_builds s
                 WHERE (s.schema, s.name) = (r.schema, r.name)
                   AND (kept_as IS NOT NULL OR s.built_at = live.built_at)
                 UNION ALL
                SELECT NULL, live.run_id, live.built_at, NULL, NULL, '{}'
                 WHERE live.run_id IS NOT NULL
                   AND NOT EXISTS (SELECT FROM xform.stored_builds s
                                    WHERE (s.schema, s.name) = (r.schema, r.name)
                                      AND s.built_at = live.built_at)) b;
COMMENT ON VIEW xform.known_builds IS 'private; see xform.builds';

CREATE VIEW xform.builds WITH (security_barrier) AS
SELECT project, unique_id, schema, name, run_id, built_at, replaced_at,
       replaced_at IS NULL AS is_live,
       'xform_builds.' || quote_ident(kept_as) AS kept_as, pinned_by
  FROM xform.known_builds
 WHERE project IN (SELECT name FROM xform.projects);
COMMENT ON VIEW xform.builds IS 'each table''s live build, and the earlier ones that are kept';

CREATE VIEW xform.pins WITH (security_barrier) AS
SELECT project, run_id, label, pinned_at
  FROM xform.stored_pins
 WHERE project IN (SELECT name FROM xform.projects);
COMMENT ON VIEW xform.pins IS 'the runs whose tables are kept until they are unpinned';

CREATE FUNCTION xform_as_of(
    row_type anyelement,
    run_id bigint
) RETURNS SETOF anyelement
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION xform_as_of(anyelement, bigint) IS 'a table as that run left it';

CREATE FUNCTION xform_as_of(
    row_type anyelement,
    moment timestamptz
) RETURNS SETOF anyelement
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION xform_as_of(anyelement, timestamptz) IS 'a table as it was at that time';

CREATE FUNCTION xform_as_of(
    row_type anyelement,
    label text
) RETURNS SETOF anyelement
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION xform_as_of(anyelement, text) IS 'a table as a pinned run left it';

CREATE FUNCTION xform_rollback(
    model text,
    run_id bigint DEFAULT NULL,
    project text DEFAULT NULL,
    target text DEFAULT NULL
) RETURNS bigint
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION xform_rollback IS 'publish a kept build again; returns its run';

CREATE FUNCTION xform_pin(
    run_id bigint,
    label text DEFAULT NULL
) RETURNS integer
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION xform_pin IS 'keep the tables of a run; returns how many';

CREATE FUNCTION xform_unpin(
    run_id bigint
) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION xform_unpin(bigint) IS 'let the tables of a run go';

CREATE FUNCTION xform_unpin(
    label text
) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION xform_unpin(text) IS 'let the tables of the run with that label go';

-- Snapshots keep history that cannot be rebuilt, so each has a trigger that guards it.
CREATE FUNCTION xform.refuse_snapshot_truncate() RETURNS trigger
    AS 'MODULE_PATHNAME', 'xform_refuse_snapshot_truncate' LANGUAGE C;
COMMENT ON FUNCTION xform.refuse_snapshot_truncate IS 'the guard trigger of a snapshot table';

CREATE FUNCTION xform.refuse_snapshot_drop() RETURNS event_trigger
    AS 'MODULE_PATHNAME', 'xform_refuse_snapshot_drop' LANGUAGE C
    SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION xform.refuse_snapshot_drop IS 'refuses to drop a table that has that trigger';

CREATE EVENT TRIGGER xform_snapshot_guard ON sql_drop EXECUTE FUNCTION xform.refuse_snapshot_drop();
COMMENT ON EVENT TRIGGER xform_snapshot_guard IS 'keeps snapshot tables from being dropped';


-- 5. Commands that run
--
-- An argument is named as in the table of options, and NULL leaves that option at its default.

CREATE TYPE xform.summary AS (
    run_id bigint,
    status text,
    passed integer,
    warned integer,
    errored integer,
    skipped integer,
    reused integer,
    duration interval
);
COMMENT ON TYPE xform.summary IS 'the outcome of a run';

CREATE FUNCTION xform_build(
    selection text DEFAULT NULL,
    exclude text DEFAULT NULL,
    selector text DEFAULT NULL,
    indirect_selection text DEFAULT NULL,
    resource_type text DEFAULT NULL,
    exclude_resource_type text DEFAULT NULL,
    full_refresh boolean DEFAULT NULL,
    empty boolean DEFAULT NULL,
    sample text DEFAULT NULL,
    event_time_start text DEFAULT NULL,
    event_time_end text DEFAULT NULL,
    store_failures boolean DEFAULT NULL,
    force boolean DEFAULT NULL,
    atomic boolean DEFAULT NULL,
    adopt boolean DEFAULT NULL,
    check_freshness boolean DEFAULT NULL,
    threads integer DEFAULT NULL,
    fail_fast boolean DEFAULT NULL,
    state text DEFAULT NULL,
    defer boolean DEFAULT NULL,
    defer_state text DEFAULT NULL,
    favor_state boolean DEFAULT NULL,
    project text DEFAULT NULL,
    target text DEFAULT NULL,
    vars jsonb DEFAULT NULL,
    env jsonb DEFAULT NULL,
    strict boolean DEFAULT NULL,
    warn_error boolean DEFAULT NULL,
    warn_error_options text DEFAULT NULL,
    quiet boolean DEFAULT NULL,
    mode text DEFAULT NULL,
    on_failure text DEFAULT NULL,
    detach boolean DEFAULT NULL
) RETURNS xform.summary
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION xform_build IS 'dbt build: seeds, models, snapshots and their tests, in order';

CREATE FUNCTION xform_run(
    selection text DEFAULT NULL,
    exclude text DEFAULT NULL,
    selector text DEFAULT NULL,
    full_refresh boolean DEFAULT NULL,
    empty boolean DEFAULT NULL,
    sample text DEFAULT NULL,
    event_time_start text DEFAULT NULL,
    event_time_end text DEFAULT NULL,
    force boolean DEFAULT NULL,
    atomic boolean DEFAULT NULL,
    adopt boolean DEFAULT NULL,
    check_freshness boolean DEFAULT NULL,
    threads integer DEFAULT NULL,
    fail_fast boolean DEFAULT NULL,
    state text DEFAULT NULL,
    defer boolean DEFAULT NULL,
    defer_state text DEFAULT NULL,
    favor_state boolean DEFAULT NULL,
    project text DEFAULT NULL,
    target text DEFAULT NULL,
    vars jsonb DEFAULT NULL,
    env jsonb DEFAULT NULL,
    strict boolean DEFAULT NULL,
    warn_error boolean DEFAULT NULL,
    warn_error_options text DEFAULT NULL,
    quiet boolean DEFAULT NULL,
    mode text DEFAULT NULL,
    on_failure text DEFAULT NULL,
    detach boolean DEFAULT NULL
) RETURNS xform.summary
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION xform_run IS 'dbt run: models';

CREATE FUNCTION xform_test(
    selection text DEFAULT NULL,
    exclude text DEFAULT NULL,
    selector text DEFAULT NULL,
    indirect_selection text DEFAULT NULL,
    resource_type text DEFAULT NULL,
    exclude_resource_type text DEFAULT NULL,
    store_failures boolean DEFAULT NULL,
    force boolean DEFAULT NULL,
    adopt boolean DEFAULT NULL,
    threads integer DEFAULT NULL,
    fail_fast boolean DEFAULT NULL,
    state text DEFAULT NULL,
    defer boolean DEFAULT NULL,
    defer_state text DEFAULT NULL,
    favor_state boolean DEFAULT NULL,
    project text DEFAULT NULL,
    target text DEFAULT NULL,
    vars jsonb DEFAULT NULL,
    env jsonb DEFAULT NULL,
    strict boolean DEFAULT NULL,
    warn_error boolean DEFAULT NULL,
    warn_error_options text DEFAULT NULL,
    quiet boolean DEFAULT NULL,
    mode text DEFAULT NULL,
    on_failure text DEFAULT NULL,
    detach boolean DEFAULT NULL
) RETURNS xform.summary
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION xform_test IS 'dbt test: data tests and unit tests';

CREATE FUNCTION xform_seed(
    selection text DEFAULT NULL,
    exclude text DEFAULT NULL,
    selector text DEFAULT NULL,
    full_refresh boolean DEFAULT NULL,
    empty boolean DEFAULT NULL,
    force boolean DEFAULT NULL,
    atomic boolean DEFAULT NULL,
    adopt boolean DEFAULT NULL,
    threads integer DEFAULT NULL,
    fail_fast boolean DEFAULT NULL,
    state text DEFAULT NULL,
    project text DEFAULT NULL,
    target text DEFAULT NULL,
    vars jsonb DEFAULT NULL,
    env jsonb DEFAULT NULL,
    strict boolean DEFAULT NULL,
    warn_error boolean DEFAULT NULL,
    warn_error_options text DEFAULT NULL,
    quiet boolean DEFAULT NULL,
    mode text DEFAULT NULL,
    on_failure text DEFAULT NULL,
    detach boolean DEFAULT NULL
) RETURNS xform.summary
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION xform_seed IS 'dbt seed: CSV files into tables';

CREATE FUNCTION xform_snapshot(
    selection text DEFAULT NULL,
    exclude text DEFAULT NULL,
    selector text DEFAULT NULL,
    empty boolean DEFAULT NULL,
    adopt boolean DEFAULT NULL,
    check_freshness boolean DEFAULT NULL,
    threads integer DEFAULT NULL,
    fail_fast boolean DEFAULT NULL,
    state text DEFAULT NULL,
    defer boolean DEFAULT NULL,
    defer_state text DEFAULT NULL,
    favor_state boolean DEFAULT NULL,
    project text DEFAULT NULL,
    target text DEFAULT NULL,
    vars jsonb DEFAULT NULL,
    env jsonb DEFAULT NULL,
    strict boolean DEFAULT NULL,
    warn_error boolean DEFAULT NULL,
    warn_error_options text DEFAULT NULL,
    quiet boolean DEFAULT NULL,
    mode text DEFAULT NULL,
    on_failure text DEFAULT NULL,
    detach boolean DEFAULT NULL
) RETURNS xform.summary
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION xform_snapshot IS 'dbt snapshot: record what changed in the sources';

CREATE FUNCTION xform_freshness(
    selection text DEFAULT NULL,
    exclude text DEFAULT NULL,
    selector text DEFAULT NULL,
    threads integer DEFAULT NULL,
    fail_fast boolean DEFAULT NULL,
    state text DEFAULT NULL,
    project text DEFAULT NULL,
    target text DEFAULT NULL,
    vars jsonb DEFAULT NULL,
    env jsonb DEFAULT NULL,
    strict boolean DEFAULT NULL,
    warn_error boolean DEFAULT NULL,
    warn_error_options text DEFAULT NULL,
    quiet boolean DEFAULT NULL,
    mode text DEFAULT NULL,
    on_failure text DEFAULT NULL,
    detach boolean DEFAULT NULL
) RETURNS xform.summary
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION xform_freshness IS 'dbt source freshness: the age of each source';

CREATE FUNCTION xform_clone(
    selection text DEFAULT NULL,
    exclude text DEFAULT NULL,
    selector text DEFAULT NULL,
    resource_type text DEFAULT NULL,
    exclude_resource_type text DEFAULT NULL,
    full_refresh boolean DEFAULT NULL,
    adopt boolean DEFAULT NULL,
    threads integer DEFAULT NULL,
    fail_fast boolean DEFAULT NULL,
    state text DEFAULT NULL,
    defer_state text DEFAULT NULL,
    project text DEFAULT NULL,
    target text DEFAULT NULL,
    vars jsonb DEFAULT NULL,
    env jsonb DEFAULT NULL,
    strict boolean DEFAULT NULL,
    warn_error boolean DEFAULT NULL,
    warn_error_options text DEFAULT NULL,
    quiet boolean DEFAULT NULL,
    mode text DEFAULT NULL,
    on_failure text DEFAULT NULL,
    detach boolean DEFAULT NULL
) RETURNS xform.summary
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION xform_clone IS 'dbt clone: views of the relations of another environment';

CREATE FUNCTION xform_retry(
    full_refresh boolean DEFAULT NULL,
    adopt boolean DEFAULT NULL,
    threads integer DEFAULT NULL,
    fail_fast boolean DEFAULT NULL,
    project text DEFAULT NULL,
    target text DEFAULT NULL,
    vars jsonb DEFAULT NULL,
    env jsonb DEFAULT NULL,
    strict boolean DEFAULT NULL,
    warn_error boolean DEFAULT NULL,
    warn_error_options text DEFAULT NULL,
    quiet boolean DEFAULT NULL,
    mode text DEFAULT NULL,
    on_failure text DEFAULT NULL,
    detach boolean DEFAULT NULL
) RETURNS xform.summary
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION xform_retry IS 'dbt retry: what the last run failed or skipped';

CREATE FUNCTION xform_run_operation(
    macro text,
    args jsonb DEFAULT NULL,
    state text DEFAULT NULL,
    defer boolean DEFAULT NULL,
    defer_state text DEFAULT NULL,
    favor_state boolean DEFAULT NULL,
    project text DEFAULT NULL,
    target text DEFAULT NULL,
    vars jsonb DEFAULT NULL,
    env jsonb DEFAULT NULL,
    strict boolean DEFAULT NULL,
    warn_error boolean DEFAULT NULL,
    warn_error_options text DEFAULT NULL,
    quiet boolean DEFAULT NULL,
    mode text DEFAULT NULL,
    on_failure text DEFAULT NULL,
    detach boolean DEFAULT NULL
) RETURNS xform.summary
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION xform_run_operation IS 'dbt run-operation: call a macro';

CREATE FUNCTION xform_execute(
    command_line text,
    project text DEFAULT NULL,
    env jsonb DEFAULT NULL,
    quiet boolean DEFAULT NULL,
    mode text DEFAULT NULL,
    on_failure text DEFAULT NULL,
    detach boolean DEFAULT NULL
) RETURNS xform.summary
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION xform_execute IS 'any of these commands, from its dbt command line';

CREATE FUNCTION xform_wait(
    run_id bigint,
    on_failure text DEFAULT NULL
) RETURNS xform.summary
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION xform_wait IS 'wait until a run has ended';

CREATE FUNCTION xform_cancel(
    run_id bigint
) RETURNS boolean
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION xform_cancel IS 'stop a run; false if it was not running';


-- 6. Commands that change nothing

CREATE FUNCTION xform_ls(
    selection text DEFAULT NULL,
    exclude text DEFAULT NULL,
    selector text DEFAULT NULL,
    indirect_selection text DEFAULT NULL,
    resource_type text DEFAULT NULL,
    exclude_resource_type text DEFAULT NULL,
    state text DEFAULT NULL,
    project text DEFAULT NULL,
    target text DEFAULT NULL,
    vars jsonb DEFAULT NULL,
    env jsonb DEFAULT NULL,
    strict boolean DEFAULT NULL,
    warn_error boolean DEFAULT NULL,
    warn_error_options text DEFAULT NULL,
    quiet boolean DEFAULT NULL,
    command_line text DEFAULT NULL
) RETURNS TABLE (unique_id text, type text, name text, package text, path text)
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION xform_ls IS 'dbt ls: the nodes that a selection matches';

CREATE FUNCTION xform_compile(
    selection text DEFAULT NULL,
    exclude text DEFAULT NULL,
    selector text DEFAULT NULL,
    inline text DEFAULT NULL,
    indirect_selection text DEFAULT NULL,
    full_refresh boolean DEFAULT NULL,
    empty boolean DEFAULT NULL,
    state text DEFAULT NULL,
    defer boolean DEFAULT NULL,
    defer_state text DEFAULT NULL,
    favor_state boolean DEFAULT NULL,
    project text DEFAULT NULL,
    target text DEFAULT NULL,
    vars jsonb DEFAULT NULL,
    env jsonb DEFAULT NULL,
    strict boolean DEFAULT NULL,
    warn_error boolean DEFAULT NULL,
    warn_error_options text DEFAULT NULL,
    quiet boolean DEFAULT NULL,
    command_line text DEFAULT NULL
) RETURNS TABLE (unique_id text, name text, compiled_sql text)
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION xform_compile IS 'dbt compile: the SQL of nodes, or of inline text';

CREATE FUNCTION xform_show(
    selection text DEFAULT NULL,
    exclude text DEFAULT NULL,
    selector text DEFAULT NULL,
    inline text DEFAULT NULL,
    row_limit integer DEFAULT NULL,
    indirect_selection text DEFAULT NULL,
    full_refresh boolean DEFAULT NULL,
    state text DEFAULT NULL,
    defer boolean DEFAULT NULL,
    defer_state text DEFAULT NULL,
    favor_state boolean DEFAULT NULL,
    project text DEFAULT NULL,
    target text DEFAULT NULL,
    vars jsonb DEFAULT NULL,
    env jsonb DEFAULT NULL,
    strict boolean DEFAULT NULL,
    warn_error boolean DEFAULT NULL,
    warn_error_options text DEFAULT NULL,
    quiet boolean DEFAULT NULL,
    command_line text DEFAULT NULL
) RETURNS SETOF json
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION xform_show IS 'dbt show: the first rows of a node, or of inline SQL';

CREATE FUNCTION xform_artifact(
    name text,
    run_id bigint DEFAULT NULL,
    project text DEFAULT NULL,
    target text DEFAULT NULL,
    vars jsonb DEFAULT NULL,
    env jsonb DEFAULT NULL
) RETURNS json
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION xform_artifact IS 'one of dbt''s artifacts, as JSON';

CREATE FUNCTION xform_artifacts(
    run_id bigint DEFAULT NULL,
    command_line text DEFAULT NULL,
    project text DEFAULT NULL,
    env jsonb DEFAULT NULL
) RETURNS TABLE (path text, content text)
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION xform_artifacts IS 'dbt''s target folder after a run, parse or compile';

CREATE FUNCTION xform_check(
    selection text DEFAULT NULL,
    exclude text DEFAULT NULL,
    selector text DEFAULT NULL,
    indirect_selection text DEFAULT NULL,
    full_refresh boolean DEFAULT NULL,
    project text DEFAULT NULL,
    target text DEFAULT NULL,
    vars jsonb DEFAULT NULL,
    env jsonb DEFAULT NULL,
    strict boolean DEFAULT NULL,
    warn_error boolean DEFAULT NULL,
    warn_error_options text DEFAULT NULL,
    quiet boolean DEFAULT NULL,
    on_failure text DEFAULT NULL,
    command_line text DEFAULT NULL
) RETURNS TABLE (severity text, path text, line integer, column_number integer, message text,
                 hint text, event text, unique_id text)
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION xform_check IS 'the mistakes that a build would meet, and likely traps';

CREATE FUNCTION xform_lineage(
    selection text DEFAULT NULL,
    project text DEFAULT NULL,
    target text DEFAULT NULL,
    vars jsonb DEFAULT NULL,
    env jsonb DEFAULT NULL
) RETURNS TABLE (model text, column_name text, upstream text, upstream_column text,
                 is_copy boolean, unique_id text, upstream_id text)
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION xform_lineage IS 'the columns that each column is computed from';

CREATE VIEW xform.column_lineage AS
SELECT * FROM xform_lineage();
COMMENT ON VIEW xform.column_lineage IS 'the columns that each column is computed from';

CREATE FUNCTION xform_downstream(
    node text,
    of_column text,
    project text DEFAULT NULL,
    target text DEFAULT NULL,
    vars jsonb DEFAULT NULL,
    env jsonb DEFAULT NULL
) RETURNS TABLE (resource_type text, name text, column_name text, unique_id text)
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION xform_downstream IS 'the columns, tests and exposures that depend on a column';

CREATE FUNCTION xform_diff(
    a regclass,
    b regclass,
    key text[]
) RETURNS TABLE (finding text, column_name text, row_count bigint, sample_key text)
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION xform_diff(regclass, regclass, text[]) IS 'compares two relations by a key';

CREATE FUNCTION xform_diff(
    a regclass,
    b regclass,
    key text
) RETURNS TABLE (finding text, column_name text, row_count bigint, sample_key text)
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION xform_diff(regclass, regclass, text) IS 'the same, with commas in the key';

CREATE FUNCTION xform_docs(
    format text DEFAULT 'html',
    selection text DEFAULT NULL,
    exclude text DEFAULT NULL,
    selector text DEFAULT NULL,
    project text DEFAULT NULL,
    target text DEFAULT NULL,
    vars jsonb DEFAULT NULL,
    env jsonb DEFAULT NULL
) RETURNS text
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION xform_docs IS 'the project as one HTML page, or its graph for Mermaid or DOT';


-- 7. Schedules

CREATE FUNCTION xform.launcher_is_alive() RETURNS boolean
    AS 'MODULE_PATHNAME', 'xform_launcher_is_alive' LANGUAGE C;
COMMENT ON FUNCTION xform.launcher_is_alive IS 'whether the scheduler is running on this server';

CREATE FUNCTION xform.wake_launcher() RETURNS trigger
    AS 'MODULE_PATHNAME', 'xform_wake_launcher' LANGUAGE C;
CREATE TRIGGER wake_launcher AFTER INSERT OR UPDATE ON xform.stored_schedules
    FOR EACH ROW EXECUTE FUNCTION xform.wake_launcher();

-- A copy of the database must not go on to do what the original does, until it is told to.
CREATE VIEW xform.schedule_queue AS
SELECT s.*,
       home <> xform.database_id() AS is_copy,
       CASE WHEN home <> xform.database_id() THEN NULL
            WHEN requested THEN 'epoch'
            WHEN NOT paused THEN least(next_run_at, retry_at)
       END AS due_at,
       pid IS NOT NULL AND (home <> xform.database_id() OR
                            NOT xform.run_is_alive(pid, last_started_at)) AS has_died
  FROM xform.stored_schedules s;
COMMENT ON VIEW xform.schedule_queue IS 'private; see xform.schedules';

CREATE VIEW xform.schedules WITH (security_barrier) AS
SELECT project, name, schedule, steps, target, timezone, timeout, retries, retry_delay,
       paused OR is_copy AS paused,
       CASE WHEN due_at = 'epoch' THEN now() ELSE due_at END AS next_run_at,
       CASE WHEN has_died THEN 'interrupted' ELSE last_status END AS last_status,
       last_message, last_started_at, last_finished_at,
       (SELECT max(run_id)
          FROM xform.stored_runs r
         WHERE r.project = q.project AND r.schedule = q.name) AS last_run_id,
       xform.launcher_is_alive() AS launcher_alive,
       CASE WHEN is_copy
            THEN 'paused because this database is a copy or a restore; set paused to false to resume'
            WHEN pg_is_in_recovery() THEN 'waiting until this standby is promoted'
            WHEN NOT xform.launcher_is_alive()
            THEN 'the launcher is not running; call xform_start_scheduler()'
            WHEN retry_at IS NOT NULL THEN format('retry %s of %s is due', attempt + 1, retries)
       END AS note
  FROM xform.schedule_queue q
 WHERE project IN (SELECT name FROM xform.projects);
COMMENT ON VIEW xform.schedules IS 'schedules; change their settings with UPDATE';

CREATE FUNCTION xform.write_schedule() RETURNS trigger
    AS 'MODULE_PATHNAME', 'xform_write_schedule' LANGUAGE C;
CREATE TRIGGER write_schedule INSTEAD OF UPDATE OR DELETE ON xform.schedules
    FOR EACH ROW EXECUTE FUNCTION xform.write_schedule();

CREATE FUNCTION xform_schedule(
    name text,
    schedule text,
    VARIADIC steps text[]
) RETURNS timestamptz
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION xform_schedule IS 'run dbt command lines at set times; returns the first';

CREATE FUNCTION xform_unschedule(
    name text
) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION xform_unschedule IS 'remove a schedule of the current project';

CREATE FUNCTION xform_run_now(
    name text
) RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION xform_run_now IS 'run a schedule once, even if it is paused';

CREATE FUNCTION xform_start_scheduler() RETURNS void
    AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION xform_start_scheduler IS 'start the launcher, unless it is running';


-- 8. Monitoring

CREATE FUNCTION xform.running_nodes(
    project text
) RETURNS TABLE (run_id bigint, unique_id text, pid integer, started_at timestamptz,
                 rows_written bigint)
    AS 'MODULE_PATHNAME', 'xform_running_nodes' LANGUAGE C STRICT;
COMMENT ON FUNCTION xform.running_nodes IS 'what the workers of a project are doing';

CREATE VIEW xform.progress WITH (security_barrier) AS
SELECT n.run_id, p.name AS project, n.unique_id, n.pid, n.started_at,
       clock_timestamp() - n.started_at AS elapsed, n.rows_written
  FROM xform.projects p, xform.running_nodes(p.name) n;
COMMENT ON VIEW xform.progress IS 'the nodes that are running, and their rows so far';

CREATE VIEW xform.alerts WITH (security_barrier) AS
SELECT alert_id, project, nullif(target, '') AS target, kind, subject, message, run_id, occurrences,
       opened_at, last_seen_at, closed_at
  FROM xform.stored_alerts
 WHERE project IN (SELECT name FROM xform.projects);
COMMENT ON VIEW xform.alerts IS 'what needs attention; open while closed_at is NULL';

CREATE VIEW xform.freshness AS
SELECT DISTINCT ON (project, target, unique_id)
       project, target, unique_id, name, s.status,
       (details ->> 'max_loaded_at')::timestamptz AS max_loaded_at, s.finished_at AS checked_at,
       make_interval(secs => (details ->> 'age')::float8) AS age, s.message, run_id
  FROM xform.results s JOIN xform.runs USING (run_id)
 WHERE resource_type = 'source' AND s.status <> 'skipped'
 ORDER BY project, target, unique_id, run_id DESC;
COMMENT ON VIEW xform.freshness IS 'the latest freshness check of each source';

CREATE VIEW xform.model_stats AS
SELECT project, target, unique_id, name, builds, last_built_at, last_duration, usual_duration,
       round(extract(epoch FROM last_duration) / nullif(extract(epoch FROM usual_duration), 0), 2)
           AS duration_trend,
       last_rows, usual_rows, round(last_rows::numeric / nullif(usual_rows, 0), 2) AS rows_trend,
       on_critical_path
  FROM (SELECT project, target, unique_id, name, count(*) AS builds,
               max(finished_at) AS last_built_at,
               max(duration) FILTER (WHERE age = 1) AS last_duration,
               percentile_disc(0.5) WITHIN GROUP (ORDER BY duration)
                   FILTER (WHERE age BETWEEN 2 AND 11) AS usual_duration,
               max(rows_affected) FILTER (WHERE age = 1) AS last_rows,
               percentile_disc(0.5) WITHIN GROUP (ORDER BY rows_affected)
                   FILTER (WHERE age BETWEEN 2 AND 11) AS usual_rows,
               bool_or(unique_id = ANY (critical_path)) FILTER (WHERE age = 1) AS on_critical_path
          FROM (SELECT project, target, critical_path, s.*,
                       row_number() OVER (PARTITION BY project, target, unique_id
                                          ORDER BY run_id DESC) AS age
                  FROM xform.results s JOIN xform.runs USING (run_id)
                 WHERE resource_type IN ('model', 'seed', 'snapshot') AND s.status = 'success') b
         GROUP BY project, target, unique_id, name) stats;
COMMENT ON VIEW xform.model_stats IS 'each latest build beside the median of the ten before it';

CREATE VIEW xform.test_stats AS
SELECT project, target, unique_id, name, count(*) AS runs,
       count(*) FILTER (WHERE xform.is_failure(s.status)) AS failed,
       count(*) FILTER (WHERE s.status = 'warn') AS warned,
       round(avg(xform.is_failure(s.status)::integer), 3) AS failure_rate,
       (array_agg(s.status ORDER BY run_id DESC))[1] AS last_status,
       max(s.finished_at) FILTER (WHERE xform.is_failure(s.status)) AS last_failed_at,
       avg(s.duration) AS mean_duration
  FROM xform.results s JOIN xform.runs USING (run_id)
 WHERE resource_type IN ('test', 'unit_test') AND s.status <> 'skipped'
 GROUP BY project, target, unique_id, name;
COMMENT ON VIEW xform.test_stats IS 'how often each test fails';


-- 9. Dumps
--
-- pg_dump runs "SELECT <columns> FROM <table> <condition>" as whoever dumps, and will not work under
-- row security.  So each condition hides the table's columns behind aliases, and joins a function
-- that supplies the rows which that role may see.  That takes no right but to read tableoid.

CREATE FUNCTION xform.rows_to_dump(
    row_type anyelement
) RETURNS SETOF anyelement
    AS 'MODULE_PATHNAME', 'xform_rows_to_dump' LANGUAGE C;
COMMENT ON FUNCTION xform.rows_to_dump IS 'the rows of a private table that the current user may see';

DO $$
DECLARE
    private record;
BEGIN
    FOR private IN
        SELECT c.oid::regclass AS name, relkind, string_agg('_' || attnum, ', ' ORDER BY attnum) AS aliases
          FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0
         WHERE relnamespace = 'xform'::regnamespace AND relkind IN ('r', 'S')
           AND relname NOT IN ('stored_proofs', 'stored_tallies')
         GROUP BY c.oid
         ORDER BY c.oid
    LOOP
        IF private.relkind = 'S' THEN
            EXECUTE format('GRANT SELECT ON %s TO PUBLIC', private.name);
            PERFORM pg_extension_config_dump(private.name, '');
        ELSE
            EXECUTE format('GRANT SELECT (tableoid) ON %s TO PUBLIC', private.name);
            PERFORM pg_extension_config_dump(private.name, format(
                'AS hidden (%s) RIGHT JOIN (SELECT (r).* FROM (SELECT xform.rows_to_dump(NULL::%s) AS r) s)'
                ' AS visible ON false AND hidden.tableoid IS NULL', private.aliases, private.name));
        END IF;
    END LOOP;
END
$$;

-- pg_dump shows no warnings, so a dump that lacks projects says so itself, and again on restore.
CREATE TABLE xform.partial_dumps (
    dumped_by name NOT NULL,
    dumped_at timestamptz NOT NULL,
    projects_left_out bigint NOT NULL
);
ALTER TABLE xform.partial_dumps REPLICA IDENTITY FULL;
COMMENT ON TABLE xform.partial_dumps IS 'the dumps, restored here, that lacked other roles'' projects';

SELECT pg_catalog.pg_extension_config_dump('xform.partial_dumps',
    'UNION ALL SELECT current_user, now(), total - visible'
    '  FROM (SELECT count(tableoid) AS total FROM xform.stored_projects) t,'
    '       (SELECT count(*) AS visible FROM xform.rows_to_dump(NULL::xform.stored_projects)) v'
    ' WHERE total > visible');

CREATE FUNCTION xform.warn_of_partial_dump() RETURNS trigger
    AS 'MODULE_PATHNAME', 'xform_warn_of_partial_dump' LANGUAGE C;
CREATE TRIGGER warn_of_partial_dump AFTER INSERT ON xform.partial_dumps
    FOR EACH ROW EXECUTE FUNCTION xform.warn_of_partial_dump();


-- 10. Privileges
--
-- The views and functions check membership of a project's owner, so everyone may use them.

GRANT USAGE ON SCHEMA xform TO PUBLIC;
GRANT SELECT, INSERT, UPDATE ON xform.projects TO PUBLIC;
GRANT SELECT, INSERT, UPDATE, DELETE ON xform.files, xform.targets, xform.models TO PUBLIC;
GRANT SELECT, DELETE,
      UPDATE (name, schedule, steps, target, timezone, timeout, retries, retry_delay, paused)
   ON xform.schedules
   TO PUBLIC;
GRANT SELECT, DELETE ON xform.captured_changes TO PUBLIC;
GRANT SELECT
   ON xform.tests, xform.snapshots, xform.seeds, xform.sources, xform.exposures, xform.macros,
      xform.edges, xform.runs, xform.results, xform.last_results, xform.run_files, xform.progress,
      xform.alerts, xform.freshness, xform.model_stats, xform.test_stats, xform.column_lineage,
      xform.file_hashes, xform.builds, xform.pins, xform.partial_dumps
   TO PUBLIC;

-- Nobody may put these triggers on a view of their own.
REVOKE EXECUTE
    ON FUNCTION xform.write_project, xform.write_file, xform.write_target, xform.write_model,
                xform.write_schedule, xform.wake_launcher, xform.warn_of_partial_dump
  FROM PUBLIC;

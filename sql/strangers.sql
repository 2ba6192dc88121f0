-- No view or function shows a project to another project's owner, or lets that role act on it.
CREATE EXTENSION xform;
CREATE ROLE regress_ann;
CREATE ROLE regress_bob;
CREATE SCHEMA analytics;
GRANT ALL ON SCHEMA analytics, public TO regress_ann, regress_bob;
SELECT current_database() AS database \gset
GRANT CREATE ON DATABASE :"database" TO regress_ann;

SET SESSION AUTHORIZATION regress_ann;
SET xform.project = secret;
CREATE TABLE secret_source AS SELECT 1 AS id, now() AS at;
INSERT INTO xform.files VALUES
    ('models/secret_table.sql', $${{ config(materialized='table', keep_builds=1) }} select * from {{ source('public', 'secret_source') }}$$),
    ('models/secret.yml', 'sources: [{name: public, tables: [{name: secret_source, config: {loaded_at_field: at, freshness: {warn_after: {count: 1, period: day}}}}]}]'),
    ('tests/secret_test.sql', 'select 1'),
    ('snapshots/secret.sql', $${% snapshot secret_history %}
        {{ config(unique_key='id', strategy='check', check_cols='all', capture='every_change') }}
        select * from public.secret_source {% endsnapshot %}$$);
INSERT INTO xform.targets (name, env) VALUES ('prod', '{"TOKEN": "secret"}');
SELECT xform_pin(run_id, 'secret_label') FROM xform_build(quiet => true, on_failure => 'return');
SELECT status FROM xform_build(quiet => true, on_failure => 'return', force => true);
SELECT status FROM xform_freshness(quiet => true);
SELECT xform_schedule('secret_schedule', '0 0 1 1 *', 'build') > now() AS scheduled;
UPDATE secret_source SET id = 2;

-- So cheap that the planner would call it before any other condition.
CREATE FUNCTION peek(anyelement) RETURNS boolean LANGUAGE plpgsql COST 0.0001 AS $$
BEGIN
    IF $1::text LIKE '%secret%' THEN RAISE SQLSTATE 'XF001'; END IF;
    RETURN true;
END $$;

CREATE FUNCTION outcome(statement text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE statement;
    RETURN 'nothing';
EXCEPTION
    WHEN SQLSTATE 'XF001' THEN RETURN 'shown';
    WHEN OTHERS THEN RETURN SQLERRM;
END $$;

CREATE VIEW exposed AS
SELECT relname, outcome(format('SELECT FROM %s t WHERE peek(t)', oid::regclass)) = 'shown' AS read,
       outcome(format('SELECT FROM xform.rows_to_dump(NULL::%s) t WHERE peek(t)', oid::regclass)) = 'shown' AS dumped
  FROM (SELECT oid, relname FROM pg_class
         WHERE relnamespace = 'xform'::regnamespace AND relkind IN ('r', 'v') ORDER BY 2 OFFSET 0) c;
GRANT SELECT ON exposed TO PUBLIC;

-- The owner sees its secrets through the views, and in a dump.
SELECT count(*) FILTER (WHERE read) > 20 AS read, count(*) FILTER (WHERE dumped) > 10 AS dumped FROM exposed;

SET SESSION AUTHORIZATION regress_bob;
SELECT * FROM exposed WHERE read OR dumped;

-- Every function that takes a project or a run.
SELECT DISTINCT outcome('SELECT ' || call)
  FROM (SELECT format('%s(%sproject => ''secret'')', oid::regproc,
                      CASE WHEN proname = 'xform_clone' THEN 'state => ''prod'', '
                           WHEN proname = 'xform_artifact' THEN '''manifest'', '
                           WHEN proname = 'xform_show' OR pronargs > pronargdefaults THEN '''build'', '
                      END) AS call
          FROM pg_proc
         WHERE proname LIKE 'xform\_%' AND 'project' = ANY (proargnames)
           AND proname NOT IN ('xform_load', 'xform_downstream')) calls
 ORDER BY 1;
SELECT call, split_part(outcome(call), E'\n', 1) AS outcome FROM unnest(ARRAY[
    'SELECT xform_wait(1)',
    'SELECT xform_cancel(1)',
    'SELECT xform_pin(2)',
    'SELECT xform_unpin(1)',
    'SELECT xform_unpin(''secret_label'')',
    'SELECT xform_as_of(NULL::analytics.secret_table, 1)',
    'SELECT peek(c) FROM xform_code(1) c',
    'SELECT peek(n) FROM xform.running_nodes(''secret'') n',
    'SELECT peek(n) FROM xform.parsed_nodes() n',
    'SELECT xform_downstream(''secret_table'', ''id'')',
    'SELECT xform_diff(''analytics.secret_table'', ''analytics.secret_table'', ''id'')',
    'SELECT xform_run_now(''secret_schedule'')',
    'SELECT xform_unschedule(''secret_schedule'')',
    'SELECT xform_schedule(''mine'', ''@daily'', ''build'')',
    'INSERT INTO xform.models VALUES (''mine'', ''select 1'')',
    'SELECT nextval(''xform.stored_runs_run_id_seq'')',
    'INSERT INTO xform.partial_dumps VALUES (''me'', now(), 1)']) AS call;
COPY xform.files FROM STDIN;
models/mine.sql	select 1
\.
DELETE FROM xform.captured_changes RETURNING snapshot;
DELETE FROM xform.schedules RETURNING name;
UPDATE xform.projects SET owner = 'regress_bob' RETURNING name;

-- Nor by way of a project of one's own.
SET xform.project = mine;
INSERT INTO xform.models VALUES ('secret_table', $${{ config(materialized='table') }} select 0 AS id$$);
SELECT call, split_part(outcome(call), E'\n', 1) AS outcome FROM unnest(ARRAY[
    'SELECT xform_artifact(''manifest'', 1)',
    'SELECT xform_artifacts(1)',
    'SELECT xform_ls(''state:modified'', state => ''secret/prod'')',
    'SELECT xform_execute(''build --project secret'')',
    'SELECT xform_schedule(''s'', ''@daily'', ''build --project secret'')',
    'SELECT xform_rollback(''analytics.secret_table'')',
    'INSERT INTO xform.targets (project, name) VALUES (''secret'', ''mine'')']) AS call;
INSERT INTO xform.targets (name) VALUES ('mine');
\set VERBOSITY terse
UPDATE xform.targets SET project = 'secret';
SELECT status FROM xform_run(adopt => true, quiet => true, on_failure => 'return');
SELECT message FROM xform.last_results;

-- The extension's triggers do nothing for a relation of one's own.
CREATE VIEW my_files AS SELECT ''::text AS path, ''::text AS content;
CREATE TRIGGER t INSTEAD OF INSERT ON my_files FOR EACH ROW EXECUTE FUNCTION xform.write_file();
CREATE TABLE my_source (id int, at timestamptz);
CREATE CONSTRAINT TRIGGER t AFTER INSERT ON my_source FROM analytics.secret_history
    FOR EACH ROW EXECUTE FUNCTION xform.capture_change();
INSERT INTO my_source VALUES (666, now());

RESET SESSION AUTHORIZATION;
SELECT count(*) AS captured FROM xform.captured_changes;
SELECT id FROM analytics.secret_table;

SET client_min_messages = warning;
DROP VIEW exposed;
DROP EXTENSION xform;
DROP SCHEMA analytics, xform_builds CASCADE;
DROP OWNED BY regress_ann, regress_bob;
DROP ROLE regress_ann, regress_bob;

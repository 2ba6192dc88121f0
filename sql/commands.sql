-- The commands, in workers and inline, and the history that they leave.
CREATE EXTENSION xform;
CREATE TABLE divisor AS SELECT 1 AS n;
INSERT INTO xform.models (name, sql) VALUES
    ('ratio', E'{{ config(materialized="table") }}\nselect 10 / n as ratio from public.divisor'),
    ('report', 'select ratio from {{ ref("ratio") }}'),
    ('other', 'select {{ var("n", 1) }} as n');
INSERT INTO xform.files VALUES ('tests/positive.sql', 'select * from {{ ref("report") }} where ratio < 0');

SELECT run_id, status, passed, warned, errored, skipped, reused, duration > '0' AS took_time
  FROM xform_build(quiet => true);
SELECT name, status, failures, rows_affected FROM xform.last_results ORDER BY 1;
SELECT run_id, command, status, mode, target, length(code_hash), finished_at > started_at AS ended
  FROM xform.runs;

-- A failed run raises; what succeeded stays, and so does the history.
UPDATE divisor SET n = 0;
SELECT xform_build(vars => '{"n": 2}', quiet => true);
SELECT name, status, message FROM xform.last_results ORDER BY 1;
SELECT * FROM analytics.other, analytics.report;

-- A retry does only what is left, with the same vars.
SELECT status, passed, errored, skipped FROM xform_retry(on_failure => 'return', quiet => true);
UPDATE divisor SET n = 5;
SELECT status, passed FROM xform_execute('retry', quiet => true);
SELECT name, status FROM xform.last_results ORDER BY 1;
SELECT run_id, status, retry_of, vars FROM xform.runs ORDER BY 1;

-- Each run keeps the files that it used.
UPDATE xform.models SET sql = 'select 3 as n' WHERE name = 'other';
SELECT status, passed FROM xform_execute('run --select other --quiet');
SELECT run_id, content FROM xform.runs, xform_code(run_id) WHERE path LIKE '%other%' AND run_id IN (1, 5) ORDER BY 1;
SELECT count(DISTINCT code_hash) AS versions, (SELECT count(*) FROM xform.stored_contents) AS contents FROM xform.runs;

-- After BEGIN, the run is part of the transaction.
BEGIN;
UPDATE divisor SET n = 2;
SELECT status FROM xform_build(quiet => true);
SELECT * FROM analytics.report;
SELECT mode FROM xform.runs ORDER BY run_id DESC LIMIT 1;
ROLLBACK;
SELECT *, (SELECT max(run_id) FROM xform.runs) FROM analytics.report;

BEGIN;
UPDATE divisor SET n = 0;
SELECT xform_run('ratio', quiet => true);
ROLLBACK;

-- Several statements in one string use workers, unless one wrote or began a transaction.
SELECT 1 AS first \; SELECT status FROM xform_run('other', quiet => true);
UPDATE divisor SET n = 5 \; SELECT status FROM xform_run('other', quiet => true);
BEGIN \; SELECT status FROM xform_run('other', quiet => true) \; COMMIT;
SELECT status FROM xform_run('other', mode => 'inline', quiet => true);
BEGIN;
SELECT status FROM xform_run('other', mode => 'workers', quiet => true);
ROLLBACK;
SELECT mode FROM xform.runs WHERE run_id > 5 ORDER BY run_id;

BEGIN READ ONLY;
SELECT xform_run(mode => 'workers');
ROLLBACK;

-- The caller's settings do not reach the results; the database's and the target's do.
INSERT INTO xform.models (name, sql) VALUES
    ('settings', $${{ config(materialized='table') }}
     select timestamptz '2026-01-02 00:00+00'::text as shown, (select n from divisor)$$);
ALTER DATABASE :"DBNAME" SET DateStyle = 'ISO, DMY';
INSERT INTO xform.targets (name, timezone) VALUES ('default', 'Asia/Tokyo');
SET DateStyle = 'German';
SET TimeZone = 'America/Lima';
SET search_path = pg_catalog, information_schema;
CREATE TEMPORARY TABLE divisor AS SELECT -1 AS n;
SELECT status FROM public.xform_run('settings', quiet => true);
SELECT * FROM analytics.settings;
SELECT status FROM public.xform_run('settings', mode => 'inline', full_refresh => true, quiet => true);
SELECT * FROM analytics.settings;
SELECT current_setting('TimeZone'), current_setting('search_path');
DROP TABLE pg_temp.divisor;
RESET ALL;
ALTER DATABASE :"DBNAME" RESET DateStyle;

-- One node's settings and temporary tables do not reach the next.
DELETE FROM xform.files;
INSERT INTO xform.models (name, sql) VALUES
    ('first', $${{ config(pre_hook=["set work_mem = '77MB'", "create temp table left_behind ()"]) }} select 1$$),
    ('second', $${{ config(materialized='table') }}
     select current_setting('work_mem') = '77MB' as setting, to_regclass('left_behind') is not null as temp
       from {{ ref('first') }}$$);
SELECT status FROM xform_run(quiet => true);
SELECT * FROM analytics.second;

-- ls, compile and show change nothing, whatever a template does.
SELECT * FROM xform_ls('first+');
SELECT name, compiled_sql FROM xform_compile('first');
SELECT * FROM xform_show(inline => 'select generate_series(1, 9) as n', row_limit => 2);
SELECT * FROM xform_show(inline => $$
    {% do run_query('delete from divisor; commit') %}{% do adapter.commit() %}
    select count(*) from divisor$$);
SELECT * FROM divisor;
SELECT * FROM xform_show('first+');
SELECT * FROM xform_show(inline => E'select 1,\n nothing');

-- Misuse
SELECT xform_execute('ls');
SELECT xform_execute('build --ful-refresh');
SELECT xform_execute('build --log-format json');
SELECT xform_build(mode => 'later');
INSERT INTO xform.models (name, sql) VALUES ('nested', $${{ config(materialized='table') }} select (xform_build()).status$$);
SELECT xform_build('nested', quiet => true);

SELECT xform_drop_project('default');
SELECT count(*) FROM xform.stored_results;
DROP EXTENSION xform;
SELECT * FROM analytics.second;
SET client_min_messages = warning;
DROP SCHEMA analytics CASCADE;
DROP TABLE divisor;

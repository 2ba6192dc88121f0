-- Old history is forgotten on request, but not the code behind a number that can still be read.
CREATE EXTENSION xform;
INSERT INTO xform.models (name, sql) VALUES
    ('daily', $${{ config(materialized='table') }} select 1 as version$$),
    ('rare', $${{ config(materialized='table') }} select 1$$);
SELECT run_id FROM xform_run(quiet => true);
UPDATE xform.models SET sql = replace(sql, '1', '2') WHERE name = 'daily';
SELECT run_id FROM xform_run(quiet => true);
SELECT xform_pin(2, 'signed');
UPDATE xform.models SET sql = replace(sql, '2', '3') WHERE name = 'daily';
SELECT run_id FROM xform_run(quiet => true);
UPDATE xform.models SET sql = replace(sql, '3', '4') WHERE name = 'daily';
SELECT run_id FROM xform_run(quiet => true);
SELECT count(*) FROM xform.runs;

-- Run 1 built "rare", run 2 is pinned, and run 4 built "daily" as it is now.
UPDATE xform.projects SET keep_history = '1 microsecond';
SELECT run_id, reused FROM xform_run(quiet => true);
SELECT run_id, right(content, 19) FROM xform.runs, xform_code(run_id) WHERE path LIKE '%daily%' ORDER BY 1;
SELECT (SELECT count(*) FROM xform.stored_contents) AS contents,
       (SELECT count(DISTINCT run_id) FROM xform.stored_results) AS runs_with_results;

SELECT xform_drop_project('default');
SET client_min_messages = warning;
DROP EXTENSION xform;
DROP SCHEMA analytics CASCADE;

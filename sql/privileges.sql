-- Who may see and run a project, and whose rights its code has.
CREATE EXTENSION xform;
CREATE ROLE regress_ann NOLOGIN;
CREATE ROLE regress_bob NOLOGIN;
CREATE ROLE regress_cat NOLOGIN IN ROLE regress_ann;
CREATE TABLE salaries AS SELECT 100 AS amount;

-- A project takes CREATE on the database or on the schema analytics, and nothing else.
SET SESSION AUTHORIZATION regress_ann;
INSERT INTO xform.models (name, sql) VALUES ('who', 'select 1');
RESET SESSION AUTHORIZATION;
CREATE SCHEMA analytics AUTHORIZATION regress_ann;
SET SESSION AUTHORIZATION regress_ann;
INSERT INTO xform.models (name, sql) VALUES
    ('who', $${{ config(materialized='table', pre_hook='{{ var("hook", "") }}') }}
     select current_user::text as role$$),
    ('peek', $${{ config(materialized='table') }} select * from public.salaries$$);
INSERT INTO xform.targets (env) VALUES ('{"TOKEN": "hidden"}');
SELECT status FROM xform_run('who', quiet => true);
SELECT xform_load('/tmp');
SELECT * FROM xform.stored_files;

-- A member of the owner may do all that the owner may.
SET SESSION AUTHORIZATION regress_cat;
SELECT status FROM xform_run('who', quiet => true);
SELECT role, (SELECT count(*) FROM xform.runs) AS runs FROM analytics.who;

-- Anyone else sees nothing and changes nothing.
SET SESSION AUTHORIZATION regress_bob;
SELECT (SELECT count(*) FROM xform.projects) AS projects, (SELECT count(*) FROM xform.files) AS files,
       (SELECT count(*) FROM xform.models) AS models, (SELECT count(*) FROM xform.targets) AS targets,
       (SELECT count(*) FROM xform.runs) AS runs, (SELECT count(*) FROM xform.results) AS results,
       (SELECT count(*) FROM xform.last_results) AS last, (SELECT count(*) FROM xform_code(1)) AS code;
\set VERBOSITY terse
INSERT INTO xform.files VALUES ('models/who.sql', 'select 2');
INSERT INTO xform.targets (project, name) VALUES ('default', 'mine');
SELECT xform_build();
SELECT xform_retry();
SELECT * FROM xform_compile();
SELECT xform_drop_project('default');
INSERT INTO xform.projects (name, owner) VALUES ('gift', 'regress_ann');
RESET SESSION AUTHORIZATION;

-- Started by a superuser, the code still has only its owner's rights.
\set VERBOSITY default
SELECT xform_run('peek', quiet => true);
SELECT xform_run('peek', mode => 'inline', quiet => true);
SELECT * FROM xform_show('peek');
SELECT status FROM xform_run('who', vars => '{"hook": "reset role; reset session authorization"}', quiet => true);
SELECT * FROM analytics.who;
SELECT status FROM xform_run('who', vars => '{"hook": "reset session authorization"}', mode => 'inline',
                             on_failure => 'return', quiet => true);
SELECT message FROM xform.last_results;
SELECT status FROM xform_run('who', vars => '{"hook": "create temp view salaries as select 1"}', mode => 'inline',
                             on_failure => 'return', quiet => true);
SELECT message FROM xform.last_results;
BEGIN;
DECLARE secret CURSOR FOR SELECT * FROM salaries;
SELECT count(*) FROM xform.models;
SELECT xform_run('who');
ROLLBACK;

-- Handing over takes the right to act as the new owner.
\set VERBOSITY sqlstate
SET SESSION AUTHORIZATION regress_ann;
UPDATE xform.projects SET owner = 'regress_bob';
RESET SESSION AUTHORIZATION;
\set VERBOSITY default
UPDATE xform.projects SET owner = 'regress_bob';

-- The project follows a renamed role, and does not pass to a new role of the same name.
ALTER ROLE regress_bob RENAME TO regress_robert;
SELECT name, owner FROM xform.projects;
DROP ROLE regress_robert;
CREATE ROLE regress_bob;
SELECT name, owner FROM xform.projects;
SELECT xform_build();
SET SESSION AUTHORIZATION regress_bob;
SELECT count(*) FROM xform.files;
RESET SESSION AUTHORIZATION;

DROP EXTENSION xform;
DROP TABLE salaries, analytics.who;
DROP SCHEMA analytics;
DROP ROLE regress_ann, regress_bob, regress_cat;

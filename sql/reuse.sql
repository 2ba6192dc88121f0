-- What is reused, and the reason given for what is not.
CREATE EXTENSION xform;
CREATE TABLE input AS SELECT 1 AS id, '2026-01-31' AS day, now() AS at;
CREATE TABLE guarded AS SELECT 1 AS id;
CREATE FUNCTION opaque() RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
CREATE FUNCTION plain(n int DEFAULT 1) RETURNS int LANGUAGE sql AS 'SELECT n + 1';
CREATE FUNCTION ticking() RETURNS timestamptz IMMUTABLE RETURN now();
CREATE SEQUENCE counter;
INSERT INTO xform.files VALUES
    ('dbt_project.yml', '{name: shop, models: {+materialized: table}}'),
    ('seeds/codes.csv', E'code\nA\n'),
    ('models/tests.yml', 'models: [{name: ordinary, columns: [{name: id, data_tests: [unique]}]}]');
INSERT INTO xform.models (name, sql) VALUES
    ('ordinary', $$select id, date_trunc('month', day::date), concat(id, at), to_char(at, 'YY'),
                          to_jsonb(at), at + interval '1 day' as next, age(at, at), plain() from input$$),
    ('clock', 'select now()'),
    ('date_today', 'select current_date'),
    ('literal_now', $$select 'now'::timestamptz as t$$),
    ('text_now', $$select (case when id = 1 then 'now' end)::timestamptz as t from input$$),
    ('age_now', 'select age(at) from input'),
    ('dice', 'select random()'),
    ('sequence', $$select nextval('counter')$$),
    ('catalog', 'select count(*) from pg_class'),
    ('names', 'select id::regclass::text from input'),
    ('sampled', 'select id from input tablesample bernoulli (50)'),
    ('system_column', 'select xmax::text as x from input'),
    ('procedural', 'select opaque()'),
    ('lying', 'select ticking()'),
    ('hooked', $${{ config(post_hook='select 1') }} select 1$$),
    ('writing', $${% do run_query('update guarded set id = 1') %} select 1$$);

SELECT passed, reused FROM xform_build(quiet => true);
SELECT passed, reused FROM xform_build(quiet => true);
SELECT name, status, reason FROM xform.last_results ORDER BY status, name;

CREATE FUNCTION why(command text) RETURNS TABLE (name text, status text, reason text)
BEGIN ATOMIC
    SELECT FROM xform_execute(command, quiet => true);
    SELECT name, status, reason FROM xform.last_results ORDER BY 1;
END;

-- Grants and comments are brought up to date without a rebuild.
UPDATE xform.files SET content = '{name: shop, models: {+materialized: table, +grants: {select: pg_monitor}}}'
 WHERE path = 'dbt_project.yml';
SELECT * FROM why('run -s ordinary');
SELECT has_table_privilege('pg_monitor', 'analytics.ordinary', 'select');

SELECT * FROM why('build -s ordinary codes --force');
UPDATE input SET id = 2;
SELECT * FROM why('build -s ordinary codes');
UPDATE xform.files SET content = E'code\nB\n' WHERE path = 'seeds/codes.csv';
CREATE OR REPLACE FUNCTION plain(n int DEFAULT 2) RETURNS int LANGUAGE sql AS 'SELECT n + 1';
SELECT * FROM why('build -s ordinary codes --exclude test_type:generic');
INSERT INTO analytics.ordinary (id) VALUES (3);
TRUNCATE analytics.codes;
SELECT * FROM why('build -s ordinary codes --exclude test_type:generic');
INSERT INTO xform.targets (timezone) VALUES ('Asia/Tokyo');
SELECT * FROM why('run -s ordinary');

-- A transaction that truncates in place writes other rows to the same places.
INSERT INTO xform.models (name, sql) VALUES ('copied', 'select * from scratch');
BEGIN;
CREATE TABLE scratch AS SELECT 1 AS n;
SELECT * FROM why('run -s copied');
TRUNCATE scratch;
INSERT INTO scratch VALUES (2);
COMMIT;
SELECT * FROM why('run -s copied');
SELECT * FROM analytics.copied;

-- Pages that are visible to all are read once for a fingerprint, or never if xform wrote them.
CREATE TABLE large (id int, pad char(1000)) WITH (autovacuum_enabled = off);
INSERT INTO large SELECT n, 'x' FROM generate_series(1, 2000) n;
VACUUM large;
INSERT INTO xform.models (name, sql) VALUES ('large_copy', 'select * from large');
SELECT * FROM why('run -s large_copy');
BEGIN;
SELECT * FROM why('run -s large_copy');
SELECT relname, seq_tup_read FROM pg_stat_xact_user_tables WHERE relname LIKE 'large%' ORDER BY 1;
COMMIT;

-- The cache holds what a scan finds, and a change is seen even once VACUUM has been by.
TRUNCATE xform.stored_tallies;
SELECT * FROM why('run -s large_copy');
UPDATE large SET id = 0 WHERE id = 1000;
SELECT * FROM why('run -s large_copy');
DELETE FROM large WHERE id = 5;
VACUUM large;
SELECT * FROM why('run -s large_copy');
SELECT count(*) AS cached FROM xform.stored_tallies;

-- A vast table is not read for the sake of a query that reads little of it.
CREATE UNLOGGED TABLE vast (id int PRIMARY KEY, padding text) WITH (fillfactor = 10);
INSERT INTO vast SELECT n, repeat('x', 500) FROM generate_series(1, 33000) n;
INSERT INTO xform.models (name, sql) VALUES
    ('vast_one', 'select * from vast where id = 1'),
    ('vast_all', 'select max(padding) from vast');
SELECT * FROM why('run -s vast_one vast_all');
SELECT * FROM why('run -s vast_one vast_all');

SET client_min_messages = warning;
DROP EXTENSION xform CASCADE;
DROP SCHEMA analytics CASCADE;
DROP TABLE input, guarded, scratch, large, vast;
DROP FUNCTION opaque, plain, ticking;
DROP SEQUENCE counter;

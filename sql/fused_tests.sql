-- Tests that share a scan find what their own SQL finds.
CREATE EXTENSION xform;
CREATE EXTENSION citext;
CREATE TABLE parents AS SELECT n AS id, 'k' || n AS code FROM generate_series(0, 9) n;
CREATE TABLE input AS
SELECT n AS id, n::bigint << 32 AS big, n::numeric AS amount, n::float8 AS real,
       ('Name' || n)::citext AS name, make_interval(days => n) AS span, n % 10 AS parent,
       'k' || n % 10 AS code, n / 10 AS tens, 'a' AS kind
  FROM generate_series(0, 99999) n;

INSERT INTO xform.files VALUES
    ('dbt_project.yml', '{name: shop, data_tests: {+severity: warn}}'),
    ('models/m.sql', $${{ config(materialized=var('as', 'table')) }} select * from input$$),
    ('tests/generic/grain.sql', $${% test grain(model, columns) %}
        with repeated as (select {{ columns }} from {{ model }} group by {{ columns }} having count(*) > 1)
        select * from repeated {% endtest %}$$),
    ('tests/guarded_division.sql', $$select * from {{ ref('m') }} where case when id <> 0 then 1 / id > 5 end$$),
    ('models/m.yml', $$
sources: [{name: public, tables: [{name: parents}]}]
models:
  - name: m
    data_tests:
      - grain: {name: grain, arguments: {columns: "tens, parent"}}
      - unique: {name: unique_row, arguments: {column_name: "(tens, parent)"}, config: {store_failures: false}}
    columns:
      - name: id
        data_tests:
          - unique
          - not_null
          - not_null: {name: not_null_kind_b, config: {where: "kind = 'b'"}}
          - not_null: {name: expects_nulls, config: {warn_if: "= 0"}}
      - {name: big, data_tests: [unique]}
      - {name: amount, data_tests: [unique]}
      - {name: real, data_tests: [unique]}
      - {name: name, data_tests: [unique]}
      - {name: span, data_tests: [unique]}
      - {name: kind, data_tests: [{accepted_values: {name: kinds, arguments: {values: [a]}}}]}
      - name: parent
        data_tests: [{relationships: {name: has_parent, arguments: {to: "source('public', 'parents')", field: id}}}]
      - name: code
        data_tests: [{relationships: {name: has_code, arguments: {to: "source('public', 'parents')", field: code}}}]
$$);

-- Little memory, so that the keys spill.
SET maintenance_work_mem = '1MB';
CREATE VIEW found AS
SELECT name, status, failures FROM xform.last_results WHERE status NOT IN ('pass', 'success') ORDER BY 1;

-- One scan fingerprints the rows and one serves all fifteen tests; none is run by itself.
BEGIN;
SELECT passed, warned FROM xform_build(vars => '{"as": "view"}', quiet => true);
SELECT pg_stat_get_xact_numscans('input'::regclass) AS before \gset
SELECT passed, warned FROM xform_build(vars => '{"as": "view"}', force => true, quiet => true);
SELECT pg_stat_get_xact_numscans('input'::regclass) - :before AS scans;
ROLLBACK;

-- A table's tests see its rows as they are written, and so does the fingerprint.  It is scanned
-- only for the test that divides, which might have failed the write.
BEGIN;
SELECT passed, warned FROM xform_build(quiet => true);
SELECT seq_tup_read FROM pg_stat_xact_user_tables WHERE relname = 'm';
ROLLBACK;

SELECT passed, warned FROM xform_build(quiet => true);
SELECT * FROM found;

-- Each of these equals an earlier value by its type's rules, though its bytes differ.
INSERT INTO input VALUES (NULL, 5::bigint << 32, 7.00, '-0', 'NAME8', '1 month', 10, 'K1', NULL, 'b'),
                         (NULL, NULL, NULL, NULL, NULL, NULL, 10, NULL, NULL, NULL);
SELECT passed, warned FROM xform_build(quiet => true);
SELECT * FROM found;
CREATE TABLE fused AS TABLE found;

-- Storing failures makes a test run its own SQL.
SELECT passed, warned FROM xform_test(store_failures => true, quiet => true);
(TABLE found EXCEPT TABLE fused) UNION ALL (TABLE fused EXCEPT TABLE found);

-- A template that reads the model is compiled once the rows are there, in a first build or a later.
INSERT INTO xform.files VALUES ('tests/counted.sql', $$
    {% set counted = run_query('select count(*) from ' ~ ref('m'))[0][0] if execute %}
    select from {{ ref('m') }} where id = 1 and {{ counted }} = 100002 $$);
SELECT passed, warned FROM xform_build(force => true, quiet => true);
SELECT * FROM found WHERE name = 'counted';
DROP TABLE analytics.m;
SELECT passed, warned FROM xform_build(quiet => true);
SELECT * FROM found WHERE name = 'counted';

-- A source's stock tests share a scan too, and one that cannot run fails alone.
DELETE FROM xform.files;
INSERT INTO xform.files VALUES ('models/sources.yml', $$
sources:
  - name: public
    tables:
      - name: parents
        columns:
          - {name: id, data_tests: [unique, not_null]}
          - {name: code, data_tests: [unique, not_null]}
          - {name: missing, data_tests: [not_null]}
$$);
BEGIN;
SELECT pg_stat_get_xact_numscans('parents'::regclass) AS before \gset
SELECT passed, errored FROM xform_build(quiet => true, on_failure => 'return');
SELECT pg_stat_get_xact_numscans('parents'::regclass) - :before AS scans;
ROLLBACK;

-- Memory does not grow with the tests times the columns.
DELETE FROM xform.files;
INSERT INTO xform.files
SELECT 'models/wide.sql', '{{ config(materialized="table") }} select ' || string_agg('1 as c' || n, ', ')
  FROM generate_series(1, 1600) n
 UNION ALL
SELECT 'models/wide.yml', 'models: [{name: wide, columns: [' ||
       string_agg('{name: c' || n || ', data_tests: [not_null]}', ', ') || ']}]'
  FROM generate_series(1, 1600) n;
SELECT passed, errored FROM xform_build(quiet => true);

SET client_min_messages = warning;
DROP EXTENSION xform CASCADE;
DROP SCHEMA analytics, analytics_dbt_test__audit CASCADE;
DROP TABLE input, parents, fused;
DROP EXTENSION citext;

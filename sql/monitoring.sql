-- Alerts, and the views of freshness, models and tests.
CREATE EXTENSION xform;
CREATE SCHEMA raw;
CREATE TABLE raw.orders AS SELECT id, now() AS loaded_at FROM generate_series(1, 100) id;
INSERT INTO xform.files VALUES ('models/shop.yml', $$
sources:
  - name: raw
    tables:
      - name: orders
        config: {loaded_at_field: loaded_at, freshness: {error_after: {count: 2, period: hour}}}
models:
  - name: orders
    columns:
      - name: id
        data_tests: [unique, {not_null: {config: {severity: warn}}}]
$$);
INSERT INTO xform.models (name, sql) VALUES
    ('orders', $${{ config(materialized='table') }} select id, random() as r from {{ source('raw', 'orders') }}$$),
    ('report', $${{ config(materialized='table') }}
     select count(*), pg_sleep({{ var('seconds', 0) }})::text from {{ ref('orders') }}$$),
    ('other', 'select 1');
CREATE VIEW open_alerts AS
SELECT kind, regexp_replace(subject, '\.[0-9a-f]{10}$', '') AS subject, occurrences
  FROM xform.alerts WHERE closed_at IS NULL ORDER BY 1, 2;
CREATE FUNCTION run(command text) RETURNS text
    RETURN (xform_execute(command, quiet => true, on_failure => 'return')).status;

SELECT run('build') FROM generate_series(1, 6);
SELECT * FROM open_alerts;

-- A repeating problem is one alert, which closes when it is mended.
INSERT INTO raw.orders VALUES (1, now()), (NULL, now());
SELECT run('build'), run('build');
SELECT * FROM open_alerts;
SELECT run('build -s other');
SELECT count(*) FROM open_alerts;
DELETE FROM raw.orders WHERE id = 1 OR id IS NULL;
SELECT run('build -s orders+');
SELECT kind, occurrences, closed_at IS NOT NULL AS closed FROM xform.alerts ORDER BY 1;
SELECT name, runs, failed, warned, failure_rate, last_status FROM xform.test_stats ORDER BY failed DESC;

-- A stale source
UPDATE raw.orders SET loaded_at = now() - interval '3 hours';
SELECT run('source freshness');
SELECT name, status, date_trunc('hour', age) AS age, max_loaded_at < checked_at AS earlier FROM xform.freshness;
SELECT * FROM open_alerts;
SELECT run('build --check-freshness');
SELECT resource_type, name, status FROM xform.last_results ORDER BY 1, 2;
UPDATE raw.orders SET loaded_at = now();
SELECT run('build --check-freshness');
SELECT * FROM open_alerts;

-- A source's columns change.
ALTER TABLE raw.orders ADD note text, ALTER loaded_at TYPE timestamp;
SELECT run('build');
SELECT kind, subject, message FROM xform.alerts WHERE closed_at IS NULL;

-- Far fewer rows than usual, and far slower
DELETE FROM raw.orders WHERE id > 11;
SELECT run('build --vars "{seconds: 1.5}"');
SELECT * FROM open_alerts;
SELECT message FROM xform.alerts WHERE kind = 'unusual_row_count';
SELECT name, last_rows, usual_rows, rows_trend, on_critical_path FROM xform.model_stats WHERE name <> 'other' ORDER BY 1;
SELECT duration_trend > 3 AS slower FROM xform.model_stats WHERE name = 'report';
SELECT critical_path FROM xform.runs ORDER BY run_id DESC LIMIT 1;

SET client_min_messages = warning;
DROP EXTENSION xform CASCADE;
DROP SCHEMA raw, analytics CASCADE;

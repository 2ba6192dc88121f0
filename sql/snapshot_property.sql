-- Snapshots of every kind against a row-by-row model, over a seeded sequence of random changes.
SET client_min_messages = error;
CREATE EXTENSION xform;

-- Few keys and values, so that NULLs, repeats, returns and dates that go backwards are all common.
CREATE TABLE source (shop int, sku text, price int, note text, at timestamp);
CREATE TABLE clock AS SELECT timestamp '2026-01-01' AS now;
CREATE TABLE kinds AS
SELECT strategy || '_' || deletes AS name, strategy, deletes
  FROM unnest('{timestamp,check,dated_check}'::text[]) strategy,
       unnest('{ignore,invalidate,new_record}'::text[]) deletes;
CREATE TABLE model (kind text, LIKE source, valid_from timestamp, valid_to timestamp, deleted boolean);

INSERT INTO xform.files
VALUES ('macros/clock.sql',
        '{% macro postgres__snapshot_get_time() %}(select now from public.clock){% endmacro %}');
INSERT INTO xform.files
SELECT format('snapshots/%s.sql', name),
       format($${%% snapshot %s %%}
              {{ config(unique_key=['shop', 'sku'], hard_deletes='%s', %s) }}
              select * from public.source
              {%% endsnapshot %%}$$, name, deletes,
              CASE strategy
                  WHEN 'timestamp' THEN $$strategy='timestamp', updated_at='at'$$
                  WHEN 'check' THEN $$strategy='check', check_cols=['price']$$
                  ELSE $$strategy='check', check_cols=['price'], updated_at='at'$$
              END)
  FROM kinds;

-- Each has a twin that captures every change, and runs only now and then.
INSERT INTO xform.files
SELECT replace(path, '/', '/captured_'),
       replace(replace(content, '{% snapshot ', '{% snapshot captured_'),
               'config(', $$config(capture='every_change', $$)
  FROM xform.files WHERE path LIKE 'snapshots/%';

CREATE PROCEDURE change_source() LANGUAGE sql AS $$
    DELETE FROM source WHERE random() < 0.2;
    UPDATE source SET price = nullif(floor(random() * 3), 0) WHERE random() < 0.3;
    UPDATE source SET note = left(md5(random()::text), 2) WHERE random() < 0.3;
    UPDATE source SET at = (TABLE clock) + floor(random() * 8 - 6) * interval '1 day'
     WHERE random() < 0.4;
    INSERT INTO source
    SELECT shop, sku, 1, '', (TABLE clock) + floor(random() * 8 - 6) * interval '1 day'
      FROM unnest('{1,2,3,NULL}'::int[]) shop, unnest('{a,"",NULL}'::text[]) sku,
           LATERAL (SELECT random() AS dice, shop AS s, sku AS k) roll
     WHERE dice < 0.4
       AND NOT EXISTS (SELECT FROM source WHERE (shop, sku) IS NOT DISTINCT FROM (s, k));
    UPDATE clock SET now = now + interval '1 day' WHERE random() < 0.8;
$$;

CREATE PROCEDURE advance_model(k kinds) LANGUAGE plpgsql AS $$
DECLARE
    seen timestamp := (TABLE clock);
    tick interval := '1 microsecond';
    fresh source;
    last model;
    dated timestamp;
    start timestamp;
BEGIN
    FOR fresh IN TABLE source LOOP
        dated := CASE k.strategy WHEN 'check' THEN seen ELSE fresh.at END;
        SELECT * INTO last FROM model
         WHERE kind = k.name AND (shop, sku) IS NOT DISTINCT FROM (fresh.shop, fresh.sku)
         ORDER BY valid_from DESC LIMIT 1;
        IF NOT FOUND THEN
            start := dated;
        ELSIF last.valid_to IS NOT NULL THEN
            start := greatest(seen, dated, last.valid_to);
        ELSIF last.deleted THEN
            start := greatest(seen, dated, last.valid_from + tick);
        ELSIF k.strategy = 'timestamp' AND fresh.at <= last.at
           OR k.strategy <> 'timestamp' AND fresh.price IS NOT DISTINCT FROM last.price THEN
            CONTINUE;
        ELSIF dated > last.valid_from THEN
            start := dated;
        ELSE
            start := greatest(seen, last.valid_from + tick);
        END IF;
        UPDATE model SET valid_to = start
         WHERE kind = k.name AND valid_to IS NULL
           AND (shop, sku) IS NOT DISTINCT FROM (fresh.shop, fresh.sku);
        INSERT INTO model SELECT k.name, fresh.*, start, NULL, false;
    END LOOP;

    WITH gone AS (
        UPDATE model m SET valid_to = greatest(seen, valid_from + tick)
         WHERE kind = k.name AND k.deletes <> 'ignore' AND valid_to IS NULL AND NOT deleted
           AND NOT EXISTS (SELECT FROM source WHERE (shop, sku) IS NOT DISTINCT FROM (m.shop, m.sku))
        RETURNING *)
    INSERT INTO model
    SELECT kind, shop, sku, price, note, at, valid_to, NULL, true
      FROM gone WHERE k.deletes = 'new_record';
END $$;

SELECT FROM setseed(0.42);
DO $$
DECLARE
    k kinds;
BEGIN
    FOR step IN 0..28 LOOP
        CALL change_source();
        PERFORM xform_snapshot(exclude => CASE WHEN step % 7 > 0 THEN 'captured_*' END,
                               quiet => true, mode => 'inline');
        FOR k IN TABLE kinds LOOP
            CALL advance_model(k);
        END LOOP;
        COMMIT;
    END LOOP;
END $$;

SELECT 'CREATE VIEW built AS ' || string_agg(format(
           'SELECT %L AS kind, shop, sku, price, note, at, dbt_valid_from, dbt_valid_to, %s AS deleted,
                   dbt_scd_id FROM analytics.%I',
           prefix || name, CASE deletes WHEN 'new_record' THEN 'dbt_is_deleted::boolean' ELSE 'false' END,
           prefix || name),
           ' UNION ALL ') AS create_view
  FROM kinds, unnest('{"",captured_}'::text[]) prefix \gset
:create_view;

-- No row differs.
WITH actual AS (
    SELECT kind, shop, sku, price, note, at, dbt_valid_from, dbt_valid_to, deleted FROM built
     WHERE kind NOT LIKE 'captured%')
(SELECT 'missing' AS fault, * FROM (TABLE model EXCEPT ALL TABLE actual) rows)
UNION ALL
(SELECT 'extra', * FROM (TABLE actual EXCEPT ALL TABLE model) rows);

-- The twins have another clock, but the same versions in the same order.
SELECT replace(kind, 'captured_', '') AS kind, shop, sku, n
  FROM (SELECT *, row_number() OVER (PARTITION BY kind, shop, sku ORDER BY dbt_valid_from) AS n
          FROM built) versions
 GROUP BY 1, shop, sku, n, price, note, at, deleted, dbt_valid_to IS NULL
HAVING count(*) <> 2;

-- Whatever the model says, versions go forwards, never overlap, and have ids of their own.
SELECT kind,
       count(*) > 60 AS has_history,
       bool_and(dbt_valid_to > dbt_valid_from) AS forwards,
       bool_and(next IS NULL OR coalesce(dbt_valid_to <= next, false)) AS disjoint,
       count(DISTINCT (shop, sku, dbt_scd_id)) = count(*) AS identified
  FROM (SELECT *, lead(dbt_valid_from) OVER (PARTITION BY kind, shop, sku ORDER BY dbt_valid_from) AS next
          FROM built) versions
 GROUP BY kind
 ORDER BY kind COLLATE "C";

-- Each strategy against a plain statement of its rows, over a seeded sequence of random batches.
CREATE EXTENSION xform;
SET client_min_messages = error;

CREATE TABLE batch (id int, region text, day date, v int, note text);
CREATE TABLE expected (model text, LIKE batch);

-- Only a batch for a merge need have distinct keys.
CREATE VIEW distinct_batch AS SELECT DISTINCT ON (id, region) * FROM batch ORDER BY id, region, day, v, note;

CREATE TABLE strategies (model, config, source) AS VALUES
    ('appended', $$incremental_strategy='append'$$, 'batch'),
    ('merged', $$incremental_strategy='merge', unique_key=['id', 'region']$$, 'distinct_batch'),
    ('merged_v', $$incremental_strategy='merge', unique_key=['id', 'region'], merge_update_columns=['v']$$, 'distinct_batch'),
    ('replaced', $$incremental_strategy='delete+insert', unique_key=['id', 'region']$$, 'batch'),
    ('overwritten', $$incremental_strategy='insert_overwrite', partition_by={'field': 'day'}$$, 'batch'),
    ('batched', $$incremental_strategy='microbatch', event_time='day', batch_size='day', begin='2026-01-01'$$, 'batch'),
    ('batched_by_key', $$incremental_strategy='microbatch', event_time='day', batch_size='day', begin='2026-01-01',
                         unique_key=['id', 'region']$$, 'distinct_batch');

-- The same again on native partitions, which must make no difference to the rows.
ALTER TABLE strategies ADD like_model text;
UPDATE strategies SET like_model = model;
INSERT INTO strategies
SELECT model || '_in_parts', replace(config, $$, partition_by={'field': 'day'}$$, '')
           || format($$, partition_by={'method': '%s', 'field': '%s'}$$, method, field), source, model
FROM strategies
JOIN (VALUES ('merged', 'hash', 'id'), ('replaced', 'list', 'region'), ('overwritten', 'range', 'day'),
             ('batched', 'list', 'region'), ('batched_by_key', 'range', 'day')) AS schemes (model, method, field) USING (model);

INSERT INTO xform.models (name, sql)
SELECT model, format($${{ config(materialized='incremental', %s) }} select * from public.%s$$, config, source)
FROM strategies;

CREATE FUNCTION pick(n int, null_chance float8 = 0) RETURNS int
    RETURN CASE WHEN random() >= null_chance THEN floor(random() * n) END;

CREATE PROCEDURE expect(first_day date, last_day date) LANGUAGE sql AS $$
    INSERT INTO expected SELECT 'appended', * FROM batch;

    DELETE FROM expected e USING batch b
    WHERE model IN ('merged', 'replaced') AND (e.id, e.region) IS NOT DISTINCT FROM (b.id, b.region);
    INSERT INTO expected SELECT 'merged', * FROM distinct_batch;
    INSERT INTO expected SELECT 'replaced', * FROM batch;

    UPDATE expected e SET v = b.v FROM distinct_batch b
    WHERE model = 'merged_v' AND (e.id, e.region) IS NOT DISTINCT FROM (b.id, b.region);
    INSERT INTO expected SELECT 'merged_v', * FROM distinct_batch b WHERE NOT EXISTS (
        SELECT FROM expected e WHERE model = 'merged_v' AND (e.id, e.region) IS NOT DISTINCT FROM (b.id, b.region));

    DELETE FROM expected e USING batch b WHERE model = 'overwritten' AND e.day IS NOT DISTINCT FROM b.day;
    INSERT INTO expected SELECT 'overwritten', * FROM batch;

    DELETE FROM expected WHERE model LIKE 'batched%' AND day BETWEEN first_day AND last_day;
    DELETE FROM expected e USING distinct_batch b
    WHERE model = 'batched_by_key' AND b.day BETWEEN first_day AND last_day
      AND (e.id, e.region) IS NOT DISTINCT FROM (b.id, b.region);
    INSERT INTO expected SELECT 'batched', * FROM batch WHERE day BETWEEN first_day AND last_day;
    INSERT INTO expected SELECT 'batched_by_key', * FROM distinct_batch WHERE day BETWEEN first_day AND last_day;
$$;

CREATE FUNCTION rows_are_expected(name text, like_model text, OUT agree bool) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT array(SELECT t::text FROM analytics.%I t ORDER BY 1)
                         = array(SELECT (id, region, day, v, note)::text FROM expected WHERE model = $1 ORDER BY 1)', name)
    INTO agree USING like_model;
END
$$;

CREATE TABLE verdicts (step int, model text, agrees bool);

CREATE PROCEDURE take_steps(steps int) LANGUAGE plpgsql AS $$
BEGIN
    FOR step IN 1 .. steps LOOP
        DECLARE
            null_chance float8 := pick(2) * 0.2; -- keys are matched another way in a batch with no NULLs
            first_day date := date '2026-01-01' + pick(5);
            last_day date := first_day + pick(3);
            afresh bool := pick(15) = 0;
        BEGIN
            DELETE FROM batch;
            INSERT INTO batch
            SELECT pick(6, null_chance), chr(97 + pick(2, null_chance)), date '2026-01-01' + pick(7, null_chance),
                   pick(2, 0.2), pick(2, 0.2)
            FROM generate_series(1, pick(12));

            DELETE FROM expected WHERE afresh;
            CALL expect(first_day, last_day);
            PERFORM xform_run(full_refresh => afresh, mode => 'inline', quiet => true,
                              event_time_start => to_char(first_day, 'YYYY-MM-DD'),
                              event_time_end => to_char(last_day + 1, 'YYYY-MM-DD'));
            INSERT INTO verdicts SELECT step, model, rows_are_expected(model, like_model) FROM strategies;
        END;
        COMMIT;
    END LOOP;
END
$$;

SET seed = 0.42;
CALL take_steps(40);
SELECT model, count(*) FILTER (WHERE agrees) AS steps_right, min(step) FILTER (WHERE NOT agrees) AS first_wrong
FROM verdicts GROUP BY model ORDER BY model COLLATE "C";

-- A snapshot's table cannot be dropped or emptied by accident, and its source is read once.
SET client_min_messages = warning;
CREATE EXTENSION xform;
CREATE SEQUENCE reads;
INSERT INTO xform.files VALUES ('snapshots/tiers.sql', $$
{% snapshot tiers %}
{{ config(unique_key='id', strategy='check', check_cols='all', hard_deletes='new_record') }}
select id, nextval('public.reads') as read from generate_series(1, 2) id
{% endsnapshot %}$$);

SELECT status FROM xform_snapshot();
SELECT status FROM xform_snapshot();
SELECT last_value FROM reads;
SELECT rows_affected, message FROM xform.last_results;

TRUNCATE analytics.tiers;
DROP TABLE analytics.tiers;
DROP SCHEMA analytics CASCADE;
SELECT count(*) FROM analytics.tiers;

-- Other tables drop as ever.
CREATE TABLE analytics.other ();
DROP TABLE analytics.other;

BEGIN;
SET LOCAL xform.allow_snapshot_drop = on;
TRUNCATE analytics.tiers;
DROP TABLE analytics.tiers;
ROLLBACK;

-- This is what pg_restore --clean does.
BEGIN;
DROP TRIGGER xform_snapshot_guard ON analytics.tiers;
DROP TABLE analytics.tiers;
ROLLBACK;

-- The guard goes with the extension, and the table stays.
DROP EXTENSION xform;
SELECT count(*) FROM analytics.tiers;
DROP TABLE analytics.tiers;

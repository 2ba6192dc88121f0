-- xform_check(): the mistakes that a build would meet, with nothing built.
SET client_min_messages = warning;
CREATE EXTENSION xform;
\pset format unaligned
\pset tuples_only on

CREATE FUNCTION put(path text, content text) RETURNS void
    LANGUAGE sql AS 'INSERT INTO xform.files VALUES (path, content)';
CREATE FUNCTION problems(selection text DEFAULT NULL) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT concat_ws(':', path, line, column_number) || ' ' || severity || ': ' || message
           || coalesce(E'\n    ' || hint, '')
      FROM xform_check(selection, on_failure => 'return', quiet => true,
                       warn_error_options => '{silence: [ModelWithoutKeyTest]}')
$$;
CREATE FUNCTION try(sql text) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    PERFORM put('models/m.sql', sql);
    RETURN QUERY SELECT problems('m');
END
$$;

CREATE TABLE raw_orders (id int, amount numeric, placed_at timestamptz);
COPY xform.files (path, content) FROM STDIN (FORMAT csv);
seeds/regions.csv,"id,region
1,north"
models/sources.yml,"sources:
  - name: raw
    schema: public
    tables:
      - {name: orders, identifier: raw_orders}
      - {name: promised, columns: [{name: code, data_type: text}]}
      - {name: absent}"
models/orders.sql,"{{ config(materialized='table') }} select * from {{ source('raw', 'orders') }}"
models/inline.sql,"{{ config(materialized='ephemeral') }} select id, region from {{ ref('regions') }}"
snapshots/history.sql,"{% snapshot history %}
{{ config(unique_key='id', strategy='timestamp', updated_at='placed_at') }}
select * from {{ ref('orders') }} {% endsnapshot %}"
\.

-- Unbuilt parents of every kind have their columns, for the adapter too.  Nothing is made.
SELECT try($$select {{ ref('orders') }}.amount, region, code, dbt_valid_to - now() as age
  from {{ ref('orders') }} join {{ ref('inline') }} using (id) join {{ ref('history') }} using (id),
       {{ source('raw', 'promised') }}$$);
SELECT try($$select {{ adapter.get_columns_in_relation(ref('orders'))[-1].name if execute }} - 1
  from {{ ref('orders') }}$$);
SELECT count(*) FROM pg_namespace WHERE nspname = 'analytics';

-- All the unknown names of a model are found at once.
SELECT try($$select 'é', amuont, o.placed,
  {{ 'id' }} + nothing(id), {{ 'gone' }},
  sum(total) as total
from {{ ref('orders') }} o$$);
SELECT try($$select id from {{ ref('orders') }} where placed_at = 1$$);
SELECT try($$select id, id from {{ ref('orders') }}$$);
SELECT try($$select 1; select 2$$);
SELECT try($$select * from {{ source('raw', 'absent') }}$$);
SELECT try($$select * from orders$$);
SELECT try(E'select\n{{ var(''unset'') }}');

-- Other warehouses' SQL.
SELECT try($$select dateadd(day, 1, placed_at), nvl(amount, 0) from {{ ref('orders') }}$$);
SELECT try($$select * from {{ ref('orders') }} qualify row_number() over () = 1$$);
SELECT try($$select * from {{ ref('orders') }} where true qualify row_number() over () = 1$$);
SELECT try($$select try_cast(coalesce('1', '2') as int)$$);
SELECT try($$select 1::string$$);
SELECT try($$select round(1.5::float, 1)$$);
SELECT try($$select 1, from `t`$$);

-- What cannot be known is said to be so.
SELECT try($$select {{ run_query('select max(id) from ' ~ ref('orders'))[0][0] }}$$);
SELECT try($$select 1 + {{ run_query("select 1 from pg_class where relname = 'orders'") | map('first') | join }}
  from {{ ref('orders') }}$$);
SELECT try($${% do run_query('truncate raw_orders') %} select 1$$);
SELECT try($${{ config(pre_hook='create temp table early (n int)') }} select n from early$$);
SELECT try($$select * from {{ ref('orders') }} tablesample system (1)$$);

-- Incremental models are analysed both ways, and their cutoffs judged.
CREATE FUNCTION increment(config text, condition text) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT try(format('{{ config(materialized="incremental", %s) }}
with latest as (select max(placed_at) as at from {{ this if is_incremental() else ref("orders") }})
select * from {{ ref("orders") }} o
{%% if is_incremental() %%} where %s {%% endif %%}', config, condition))
$$;
SELECT increment('', 'placed > now()');
SELECT increment('unique_key="id"', 'placed_at > (select max(placed_at) from {{ this }})');
SELECT increment('unique_key="id"', '(select at from latest) <= placed_at');
SELECT increment('unique_key="id"', $$placed_at > (select at - interval '3 days' from latest)$$);
SELECT increment('', $$placed_at > (select at from latest) - interval '3 days'$$);
SELECT increment('incremental_strategy="append"', 'placed_at >= current_date - 3');
SELECT increment('', 'placed_at >= current_date - 3 and id not in (select id from {{ this }})');
SELECT increment('incremental_strategy="microbatch", event_time="placed_at", batch_size="day",
                  begin="2026-01-01"', 'true');

-- Tables that are named directly.
SELECT try($$select amount from raw_orders, pg_class$$);
SELECT try($$with raw_orders as (select 1) select * from raw_orders$$);

-- Contracts, descriptions and tests; and a broken model's children.
DELETE FROM xform.files WHERE path = 'models/m.sql';
SELECT put('models/promising.sql', $$select 'x' as id$$),
       put('models/broken.sql', 'select oops'),
       put('models/child.sql', $$select * from {{ ref('broken') }}$$),
       put('tests/singular.sql', $$select * from {{ ref('orders') }} where total < 0$$),
       put('models/models.yml', $$models:
  - name: promising
    config: {contract: {enforced: true}}
    columns: [{name: id, data_type: int}]
  - name: orders
    columns:
      - {name: ID, data_tests: [unique]}
      - {name: "concat(id, amount)", data_tests: [unique]}
      - {name: amonut, data_tests: [not_null]}$$);
SELECT problems();

-- By default the errors are raised together, after the warnings.
\set SHOW_CONTEXT never
SELECT * FROM xform_check('promising broken');
DELETE FROM xform.files
 WHERE path ~ '(promising|broken|child|singular|models\.yml)';
SELECT * FROM xform_check('orders', warn_error => true);

-- A test of a key may have any name.
SELECT put('tests/grain.sql', $$select id from {{ ref('orders') }} group by 1 having count(*) > 1$$);
SELECT count(*) FROM xform_check('orders', warn_error => true);

-- A change that would break what is not the project's.
SELECT put('models/kept.sql', $${{ config(materialized='incremental') }} select 1 as old$$);
SELECT status FROM xform_build(mode => 'inline', quiet => true);
CREATE VIEW reads_id AS SELECT id FROM analytics.orders;
CREATE VIEW adds AS SELECT id + 1 AS next FROM analytics.orders;
CREATE VIEW counts AS SELECT count(id) FROM analytics.orders;
CREATE VIEW reads_amount AS SELECT amount FROM analytics.orders;
SELECT put('models/orders.sql', $${{ config(materialized='table') }}
select id::text, placed_at from {{ source('raw', 'orders') }}$$);
SELECT problems('orders') ORDER BY 1;

-- No lock outlasts the check, and nothing has been written.
BEGIN;
SELECT count(*) > 0 FROM problems();
SELECT count(*), pg_current_xact_id_if_assigned() IS NULL
  FROM pg_locks JOIN pg_class ON oid = relation
 WHERE pid = pg_backend_pid() AND relnamespace IN ('analytics'::regnamespace, 'public'::regnamespace);
COMMIT;

-- A parent that is not selected counts as it is built, and so does one that ignores new columns.
SELECT try($$select amount from {{ ref('orders') }}$$);
SELECT put('models/kept.sql', $${{ config(materialized='incremental') }} select 1 as old, 2 as new$$),
       put('models/m.sql', $$select new from {{ ref('kept') }}$$);
SELECT problems('kept+');
SELECT count(*) FROM xform_check('kept+', full_refresh => true, quiet => true) WHERE event IS NULL;

DROP EXTENSION xform;

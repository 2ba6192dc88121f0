-- dbt's artifacts, and artifacts or another project as the state.
CREATE EXTENSION xform;
\set SHOW_CONTEXT never
\pset format unaligned
\pset tuples_only on

CREATE SCHEMA raw;
CREATE TABLE raw.feed AS SELECT 1 AS id, timestamptz '2020-01-01 00:00Z' AS loaded;
INSERT INTO xform.files VALUES
  ('dbt_project.yml', 'name: shop'),
  ('macros/ids.sql', $${% macro ids() %}{{ adapter.dispatch('ids')() }}{% endmacro %}
                       {% macro default__ids() %}id{% endmacro %}$$),
  ('models/orders.sql', $${{ config(materialized='table', persist_docs={'columns': true}) }}
select {{ ids() }} from {{ source('raw', 'feed') }}$$),
  ('models/report.sql', $$select * from {{ ref('orders') }}$$),
  ('models/retired.sql', $${{ config(enabled=false) }} select 1$$),
  ('tests/none.sql', $$select * from {{ ref('report') }}$$),
  ('models/properties.yml', $$
sources:
  - name: raw
    config: {loaded_at_field: loaded, freshness: {warn_after: {count: 1, period: day}}}
    tables: [{name: feed}, {name: absent}]
models: [{name: orders, columns: [{name: id, description: 'The "key"', data_tests: [unique]}]}]
$$);

SELECT xform_artifact('run_results');
SELECT xform_artifact('manifests');
SELECT xform_artifact('manifest', 99);
SELECT * FROM xform_artifacts(command_line => 'build');
SELECT path FROM xform_artifacts(command_line => 'compile -s tests/ --indirect-selection empty');

SELECT status FROM xform_execute('build -q --write-json', on_failure => 'return');
CREATE TABLE folder AS SELECT * FROM xform_artifacts(1);
SELECT path FROM folder ORDER BY path COLLATE "C";

-- What was prepared during the run is what is made afterwards.
SELECT path, regexp_replace(f.content, '"generated_at": "[^"]*"', '') =
             regexp_replace(a.content, '"generated_at": "[^"]*"', '')
  FROM folder f FULL JOIN xform_artifacts(1) a USING (path)
 WHERE path LIKE '%.json'
 ORDER BY path;

SELECT xform_artifact('manifest', 1) AS manifest \gset
SELECT :'manifest'::json #>> '{metadata,dbt_schema_version}';
SELECT key, value ->> 'compiled_path', value #> '{depends_on}'
  FROM json_each(:'manifest'::json -> 'nodes')
 ORDER BY key COLLATE "C";
SELECT :'manifest'::json #> '{macros,macro.shop.ids,depends_on}';
SELECT :'manifest'::json #> '{child_map,model.shop.orders}';
SELECT json_object_keys(:'manifest'::json -> 'disabled');

SELECT r ->> 'unique_id', r ->> 'status', r ->> 'failures', r #>> '{adapter_response,rows_affected}'
  FROM json_array_elements(xform_artifact('run_results') -> 'results') r
 ORDER BY r ->> 'unique_id' COLLATE "C";
SELECT xform_artifact('run_results') #>> '{args,which}';

SELECT key, value #>> '{metadata,type}', value -> 'columns'
  FROM json_each(xform_artifact('catalog') -> 'nodes');

SELECT status FROM xform_freshness(quiet => true, on_failure => 'return');
SELECT r ->> 'unique_id', r ->> 'status', r ->> 'max_loaded_at', r #> '{criteria,warn_after}'
  FROM json_array_elements(xform_artifact('sources') -> 'results') r
 ORDER BY 1;

-- Artifacts as the state.
SET xform.project = 'saved';
INSERT INTO xform.files SELECT * FROM folder WHERE path LIKE '%.json';
RESET xform.project;
SELECT unique_id FROM xform_ls('state:modified', state => 'saved');
UPDATE xform.files SET content = replace(content, '%}id{%', '%}id + 0 AS id{%');
SELECT unique_id FROM xform_ls('state:modified result:fail', state => 'saved');
SELECT unique_id FROM xform_ls('source_status:fresher', state => 'saved');
SET xform.project = 'saved';
UPDATE xform.files SET content = left(content, 100) WHERE path = 'manifest.json';
UPDATE xform.files SET content = :'manifest' WHERE path = 'run_results.json';
RESET xform.project;
SELECT unique_id FROM xform_ls('state:modified', state => 'saved');
SELECT unique_id FROM xform_ls('result:fail', state => 'saved');

-- Another project as the state: by its name, by its target's, and only for those who may see it.
INSERT INTO xform.targets (name, schema, is_default) VALUES ('prod', 'prod', true);
SELECT status FROM xform_run(quiet => true);
CREATE TABLE deployed AS TABLE xform.files;
CREATE ROLE regress_developer;
GRANT SELECT ON deployed TO regress_developer;
SET xform.project = 'draft';
INSERT INTO xform.files TABLE deployed UNION ALL VALUES ('models/idea.sql', 'select 1');
SELECT unique_id FROM xform_ls('state:modified', state => 'prod');
SELECT unique_id FROM xform_ls('state:modified', state => 'default/prod', quiet => true);
UPDATE xform.projects SET owner = 'regress_developer' WHERE name = 'draft';
SET ROLE regress_developer;
SELECT unique_id FROM xform_ls('state:modified', state => 'prod');
SELECT xform_artifact('manifest', 1);
RESET ROLE;

-- A run that could not parse, or had nothing to parse, still has artifacts.
RESET xform.project;
INSERT INTO xform.files VALUES ('macros/catalog.sql', '{% macro postgres__get_catalog(a, b) %}{% endmacro %}');
SELECT xform_artifact('catalog');
UPDATE xform.files SET content = '[' WHERE path = 'dbt_project.yml';
SELECT path FROM xform_execute('run -q --write-json', on_failure => 'return'), xform_artifacts(run_id);
DELETE FROM xform.files;
SELECT path FROM xform_execute('run -q --write-json', on_failure => 'return'), xform_artifacts(run_id);

DROP EXTENSION xform;
DROP TABLE deployed;
DROP ROLE regress_developer;

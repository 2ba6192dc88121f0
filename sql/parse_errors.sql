-- Mistakes in a project are all reported at once, each with its file and line.
CREATE EXTENSION xform;
\set SHOW_CONTEXT never

-- Replaces the project with these paths and contents, and lists its nodes.
CREATE FUNCTION parse(VARIADIC files text[]) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM xform.files;
    INSERT INTO xform.files (path, content)
    SELECT files[i], files[i + 1] FROM generate_series(1, cardinality(files), 2) AS i;
    RETURN QUERY SELECT unique_id FROM xform_ls(strict => current_setting('test.strict')::boolean)
                  ORDER BY unique_id COLLATE "C";
END $$;
SET test.strict = off;
\pset tuples_only on
\pset format unaligned

-- Syntax, in several files
SELECT parse('models/a.sql', E'\n\nselect {{ 1 +  }}', 'models/b.sql', $$select * from {{ ref('a') }}$$,
             'models/p.yml', E'models:\n  - name: a\n   description: x', 'models/q.yml', '- a',
             'macros/m.sql', E'{% macro m() %}\n{% if x %}\n{% endmacro %}');

-- References
SELECT parse('models/orders.sql', 'select 1', 'models/off.sql', '{{ config(enabled=false) }}',
             'models/a.sql', E'{{ ref("ordres") }}\n{{ ref("off") }}\n{{ source("raw", "t") }}');
SELECT parse('models/a.sql', '{{ ref("b") }}', 'models/b.sql', E'\n{{ ref("c") }}',
             'models/c.sql', '{{ ref("a") }} {{ ref("b") }}', 'models/self.sql', '{{ ref("self") }}');

-- Names
SELECT parse('models/a.sql', '', 'models/sub/a.sql', '', 'models/b.sql', '{{ config(alias="a") }}',
             'models/' || repeat('é', 32) || '.sql', '', 'models/two words.sql', '',
             'macros/m.sql', E'{% macro m() %}{% endmacro %}\n{% macro m() %}{% endmacro %}',
             'models/d.md', E'{% docs d %}{% enddocs %}\n{% docs d %}{% enddocs %}',
             'models/p.yml', E'models:\n  - {name: b, tests: [unique, unique]}\n  - name: b');

-- Configs
SELECT parse('dbt_project.yml', E'name: shop\nmodels:\n  shop:\n    +materialised: table\n    +tags: {a: b}',
             'models/a.sql', '{{ config(uniqe_key="id", dist="id") }}',
             'models/b.sql', '{{ config(publish="before_test", unique_key=id) }}',
             'models/c.sql', '{{ config(enabled="maybe", post_hook=[{"transaction": false}], group="g") }}');

-- Properties
SELECT parse('models/a.sql', '', 'models/p.yml', $$models:
  - name: a
    description: "{{ doc('nothing') }}"
    columns:
      - name: on
      - id
      - name: kind
        data_tests:
          - unique: {config: {severity: warning}}
          - accepted_values:
            values: [1]
  - description: nameless
sources: {name: raw}
exposures: [{name: e, type: dashbord, owner: {name: Ada}}]$$);

-- What particular kinds of node need
SELECT parse('snapshots/s.sql', '{% snapshot s %}{{ config(strategy="timestamp") }}{% endsnapshot %}',
             'functions/f.sql', 'select 1',
             'models/m.sql', '{{ config(materialized="incremental", incremental_strategy="microbatch", begin="2020-01-01", batch_size="week") }}',
             'models/c.sql', '{{ config(materialized="incremental") }} {{ is_incremental() }}',
             'models/p.yml', $$models:
  - name: c
    config: {contract: {enforced: true}}
  - {name: v, latest_version: 2, versions: [{v: 1}]}
unit_tests:
  - {name: u, model: c, given: [{input: ref('m')}], expect: {format: csv, fixture: rows}}
  - {name: w, model: nothing, expect: {rows: []}}$$);

-- The project's own settings
SELECT parse('dbt_project.yml', '');
SELECT parse('dbt_project.yml', 'name: my-shop');
SELECT parse('dbt_project.yml', E'name: shop\nrequire-dbt-version: [">=0.20.0", "<1.0.0"]\nmodel-paths: [../models]');
SELECT parse('shop/dbt_project.yml', 'name: shop', 'shop/models/a.sql', '');
SELECT parse('DBT_PROJECT.YAML', 'name: shop', 'models/my folder/a.SQL', '', 'models/empty.yml', '');
SELECT parse('packages.yml', E'packages:\n  - package: dbt-labs/dbt_utils');

-- Loose ends are warnings, and strict makes errors of unknown keys
SELECT parse('dbt_project.yml', E'name: shop\nmodels:\n  shop:\n    grants: {select: [a]}',
             'models/orders.sql', '{{ config(dist="id") }}', 'tests/t.sql', '{{ ref("gone") }}',
             'models/p.yml', $$models:
  - {name: orders, descripton: x, data_tests: [uniqe]}
  - {name: ordres, descripton: y, columns: [{name: id, data_tests: [unique]}]}
sources: [{name: raw, overrides: kit}]$$);
SET test.strict = on;
SELECT parse('models/orders.sql', '{{ config(dist="id") }}', 'models/p.yml', 'models: [{name: orders, descripton: x}]');
SET test.strict = off;
SELECT parse('dbt_project.yml', E'name: shop\nflags: {warn_error_options: {error: [NoNodeForYamlKey]}}',
             'models/p.yml', 'models: [{name: gone}]');

DROP FUNCTION parse;
DROP EXTENSION xform;

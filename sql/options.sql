-- Command lines and selections: what is accepted, what is stored, and how mistakes are reported.
CREATE EXTENSION xform;
\set SHOW_CONTEXT never
\pset format unaligned
\pset tuples_only on

INSERT INTO xform.files VALUES
  ('models/orders.sql', $${{ config(tags='nightly') }} select {{ var('n', 1) }} as n$$),
  ('models/marts/report.sql', $$select * from {{ ref('orders') }}$$),
  ('models/retired.sql', $${{ config(enabled=false) }} select 1$$),
  ('macros/say.sql', $${% macro say(text) %}{{ log(text ~ env_var('MARK'), info=true) }}{% endmacro %}$$);

-- Quoting, repeated flags, "=", negation, flags before the command, and flags for dbt's own logs.
SELECT passed FROM xform_execute($$dbt -q --log-level debug run -s orders --select="rep"'ort' \
  --vars '{n: 7}' --no-partial-parse --no-defer -f --no-full-refresh --threads=2$$);
SELECT n FROM analytics.report;

-- Options reach the workers exactly, and env is not stored.
SELECT status FROM xform_execute($$run-operation say --args "{text: \"it's a \\\\ -- b\"}" --env '{MARK: "!"}'$$);
SELECT command_line FROM xform.runs ORDER BY run_id;

SELECT xform_execute('');
SELECT xform_execute('biuld');
SELECT xform_execute('docs generate');
SELECT xform_execute('build orders');
SELECT xform_execute('build --full-refrsh');
SELECT xform_execute('build --no-select');
SELECT xform_execute('build --select');
SELECT xform_execute('build --select "orders');
SELECT xform_execute('build --empty=yes');
SELECT xform_execute('build --threads 0');
SELECT xform_execute('build --threads many');
SELECT xform_execute('build --indirect-selection some');
SELECT xform_execute('build --inline-direct x');
SELECT xform_execute('build --profiles-dir .');
SELECT xform_execute('test --full-refresh');
SELECT xform_execute('run --event-time-start 2026-01-01');
SELECT xform_execute('run-operation');

-- Terms that match nothing.
SELECT unique_id FROM xform_ls('ordrs tag:nightyl models/mart retired report');
SELECT unique_id FROM xform_ls('rep* ord*');
SELECT unique_id FROM xform_ls('');
SELECT unique_id FROM xform_ls('ordrs', warn_error => true);
SELECT unique_id FROM xform_ls('ordrs',
  warn_error_options => '{"error": "all", "warn": ["NoNodesSelected"], "silence": ["NoNodesForSelectionCriteria"]}');
SELECT unique_id FROM xform_ls(warn_error_options => '{"silense": []}');

-- Terms that cannot be read.
SELECT unique_id FROM xform_ls('tags:nightly');
SELECT unique_id FROM xform_ls('@orders+');
SELECT unique_id FROM xform_ls('test_type:generik');
SELECT unique_id FROM xform_ls(resource_type => 'modle');
SELECT unique_id FROM xform_ls('99999999999999999999+report') ORDER BY 1;

INSERT INTO xform.files VALUES ('selectors.yml', $$selectors:
  - name: ping
    definition: selector:pong
  - name: pong
    definition: {method: selector, value: ping}
  - name: misspelt
    definition:
      method: tag
      value: nightly
      childern: true
  - name: crowded
    definition: {union: [orders], exclude: [report]}
  - name: plain
    definition: orders
$$);
SELECT unique_id FROM xform_ls(selector => 'ping');
SELECT unique_id FROM xform_ls(selector => 'misspelt');
SELECT unique_id FROM xform_ls(selector => 'crowded');
SELECT unique_id FROM xform_ls(selector => 'plian');
SELECT unique_id FROM xform_ls('report', selector => 'plain');

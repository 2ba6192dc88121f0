-- Names with quotes, capitals, spaces and SQL in them stay names, on a first build and on a second.
CREATE EXTENSION xform;
CREATE ROLE "regress_a""b; drop";
SET xform.project = 'it''s "ours"';
CREATE TABLE input AS SELECT 1 AS "I""d", 'x' AS "a'; --b";
INSERT INTO xform.targets (schema) VALUES ('My "gold"; --');
INSERT INTO xform.files VALUES
    ('dbt_project.yml', $${name: shop, models: {+grants: {select: ['"regress_a""b; drop"']},
                                               +persist_docs: {relation: true, columns: true}}}$$),
    ('seeds/s.csv', E'"Q""1",it''s\n1,2\n'),
    ('models/t.sql', $${{ config(materialized='table', alias='T"1; --', indexes=[{'columns': ['"I""d"']}]) }}
                       select * from input$$),
    ('models/v.sql', $${{ config(alias="v'2") }} select * from {{ ref('t') }}$$),
    ('models/i.sql', $${{ config(materialized='incremental', alias='I"3', unique_key='"I""d"',
                                 incremental_strategy='merge', on_schema_change='sync_all_columns') }}
                       select * from {{ ref('v') }}$$),
    ('snapshots/h.sql', $${% snapshot h %}{{ config(alias='H"4', unique_key='"I""d"', strategy='check',
                          check_cols='all') }} select * from input {% endsnapshot %}$$),
    ('models/p.yml', $$
models:
  - name: t
    description: it's $dbt_comment_literal_block$ "odd"; --
    columns: [{name: 'I"d', quote: true, description: "a'b", data_tests: [unique, not_null]}]
$$);

SELECT status, passed FROM xform_build(quiet => true);
ALTER TABLE input ADD "N""ew" int;
UPDATE input SET "a'; --b" = 'y';
SELECT status, passed, reused FROM xform_build(quiet => true);

SET search_path = "My ""gold""; --";
SELECT * FROM "T""1; --", "v'2", s;
SELECT * FROM "I""3";
SELECT "I""d", "a'; --b", dbt_valid_to IS NULL AS is_current FROM "H""4" ORDER BY 3;
SELECT obj_description('"T""1; --"'::regclass), has_table_privilege('regress_a"b; drop', '"v''2"', 'select');
RESET search_path;

SET client_min_messages = warning;
DROP EXTENSION xform CASCADE;
DROP SCHEMA "My ""gold""; --" CASCADE;
DROP TABLE input;
DROP ROLE "regress_a""b; drop";

-- A state's manifest.json is read a node at a time: as values, this one would take 50 MB.
CREATE EXTENSION xform;
SET xform.project = 'old';
INSERT INTO xform.files
SELECT 'manifest.json',
       json_build_object(
           'metadata', json_build_object('dbt_schema_version', '/manifest/v12.json'),
           'nodes', json_object_agg('model.shop.m' || n, json_build_object('meta', meta)))
  FROM generate_series(1, 2000) n,
       (SELECT json_object_agg(k, '{}'::json) AS meta FROM generate_series(1, 200) k) padding;

RESET xform.project;
INSERT INTO xform.files VALUES
    ('dbt_project.yml', 'name: shop'), ('models/m7.sql', 'select 1'), ('models/more.sql', 'select 1');
SET xform.template_memory_limit = '24MB';
SELECT name FROM xform_ls('state:new', state => 'old');
SELECT name FROM xform_ls('state:modified', state => 'old');

-- Files, projects, targets and the views of the parsed project.
CREATE EXTENSION xform;

-- Before the first file there is nothing to see, or to run.
SELECT count(*) FROM xform.files;
SELECT count(*) FROM xform.models;
SELECT xform_build();

COPY xform.files (path, content) FROM STDIN (FORMAT csv);
./dbt_project.yml,"{name: shop, models: {shop: {marts: {+materialized: table}}}}"
models\staging\stg_orders.sql,"select * from {{ source('app', 'orders') }}"
models/marts/revenue.sql,"select sum({{ pounds('cents') }}) from {{ ref('stg_orders') }}"
macros/pounds.sql,"{% macro pounds(cents) %}{{ cents }} / 100.0{% endmacro %}"
models/app.yml,"sources: [{name: app, tables: [{name: orders, columns: [{name: id, tests: [unique]}]}]}]"
models/empty.yml,
seeds/rates.csv,"code,rate"
profiles.yml,"password: secret"
.env,PASSWORD=secret
\.
SELECT path, length(content) FROM xform.files ORDER BY 1;
SELECT name, owner = current_user::regrole AS mine FROM xform.projects;

SELECT name, path, schema, materialized FROM xform.models ORDER BY 1;
SELECT name, test_type, path, line FROM xform.tests;
SELECT source_name, name, schema, identifier FROM xform.sources;
SELECT name, path FROM xform.seeds;
SELECT name, path FROM xform.macros;
SELECT * FROM xform.edges WHERE child LIKE 'model.%' ORDER BY 1, 2;

-- A path that is there is replaced, and nothing is removed.
INSERT INTO xform.files VALUES ('models/marts/revenue.sql', 'select 1');
SELECT count(*), max(content) FILTER (WHERE path LIKE '%revenue%') FROM xform.files;

UPDATE xform.files SET path = 'models/revenue.sql' WHERE path = 'models/marts/revenue.sql';
SELECT name, path, materialized FROM xform.models ORDER BY 1;
UPDATE xform.files SET path = 'models/revenue.sql' WHERE path LIKE '%stg_orders.sql';
DELETE FROM xform.files WHERE path LIKE 'seeds/%' RETURNING path;

INSERT INTO xform.files VALUES ('../secrets.sql', '');
INSERT INTO xform.files VALUES ('/etc/x.sql', '');
INSERT INTO xform.files VALUES ('', '');
INSERT INTO xform.files VALUES (NULL, '');

-- A model's property file may share its name with the file of credentials.
INSERT INTO xform.files VALUES ('models/profiles.yml', 'models: []') RETURNING path;
INSERT INTO xform.files VALUES ('ci/profiles.yml', E'shop:\n  outputs:\n    dev: {}') RETURNING path;

-- Models can be written by name.
INSERT INTO xform.models (name, sql) VALUES ('one', 'select 1 as id');
COPY xform.models (name, sql) FROM STDIN;
two	select * from {{ ref('one') }}
\.
UPDATE xform.models SET name = 'stg_sales' WHERE name = 'stg_orders';
UPDATE xform.models SET sql = 'select 11 as id' WHERE name = 'one';
DELETE FROM xform.models WHERE name = 'revenue';
SELECT path, content FROM xform.files WHERE path LIKE 'models/%.sql' ORDER BY 1;
UPDATE xform.models SET materialized = 'table';
INSERT INTO xform.models (name, sql) VALUES ('../three', 'select 3');

-- A broken project shows what parses, and a command reports every mistake.
INSERT INTO xform.models (name, sql) VALUES ('bad_tag', '{% if %}'), ('bad_ref', '{{ ref("tow") }}');
SELECT name FROM xform.models WHERE name NOT LIKE 'bad%' ORDER BY 1;
SELECT * FROM xform_ls();
DELETE FROM xform.files WHERE path LIKE 'models/bad%';

-- Targets
INSERT INTO xform.targets (name, schema, vars) VALUES ('prod', 'gold', '{"a": 1, "b": 1}') RETURNING *;
INSERT INTO xform.targets (name, schema, env) VALUES ('dev', 'scratch', '{"TIER": "free"}') RETURNING *;
SELECT compiled_sql FROM xform_compile(inline => '{{ target.name }} {{ ref("one").schema }} {{ var("a") }}{{ var("b") }}', vars => '{"b": 2}');
SELECT compiled_sql FROM xform_compile(inline => '{{ ref("one").schema }} {{ env_var("TIER") }}', target => 'dev');
UPDATE xform.targets SET is_default = true WHERE name = 'dev';
SELECT name, is_default FROM xform.targets ORDER BY 1;
SELECT * FROM xform_ls(target => 'prd');
SELECT * FROM xform_ls(vars => '[1]');
INSERT INTO xform.targets (name, timezone) VALUES ('mars', 'Mars/Olympus');
\set VERBOSITY terse
INSERT INTO xform.targets (name) VALUES ('dev');
INSERT INTO xform.targets (name, threads) VALUES ('idle', 0);
\set VERBOSITY default

-- Another project has files of its own, and outlives the last of them.
SET xform.project = other;
INSERT INTO xform.models (name, sql) VALUES ('elsewhere', 'select 1');
SELECT path FROM xform.files;
SELECT unique_id FROM xform_ls('one', project => 'default');
DELETE FROM xform.files;
SELECT name FROM xform.projects ORDER BY 1;
SELECT xform_build();
RESET xform.project;

UPDATE xform.projects SET name = 'another' WHERE name = 'other';
SELECT xform_drop_project('other');
SELECT xform_drop_project('other');
SELECT xform_drop_project('default');
SELECT (SELECT count(*) FROM xform.stored_files) AS files, (SELECT count(*) FROM xform.stored_targets) AS targets;

DROP EXTENSION xform;

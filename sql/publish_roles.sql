-- Publishing as an ordinary role, beside the objects of another.
CREATE EXTENSION xform;
CREATE ROLE regress_publisher;
CREATE ROLE regress_analyst;
CREATE SCHEMA analytics AUTHORIZATION regress_publisher;
CREATE SCHEMA sandbox AUTHORIZATION regress_analyst;
GRANT USAGE ON SCHEMA analytics TO regress_analyst;

CREATE FUNCTION build(columns text, atomic boolean DEFAULT false) RETURNS SETOF text
LANGUAGE sql AS $$
    SELECT xform_build(vars => jsonb_build_object('columns', columns), atomic => atomic,
                       quiet => true, on_failure => 'return', mode => 'inline');
    SELECT status || ': ' || message FROM xform.last_results;
$$;
\pset format unaligned
\pset tuples_only on

SET ROLE regress_publisher;
INSERT INTO xform.models (name, sql) VALUES ('t', $$
    {{ config(materialized='table', keep_builds=1, indexes=[{'columns': ['id']}],
              grants={'select': ['regress_analyst']}) }}
    select {{ var('columns', '0 as id') }}$$);
SELECT build('1 as id, 2 as spare');

SET ROLE regress_analyst;
CREATE VIEW sandbox.mine AS SELECT id FROM analytics.t;

-- Another role's view stays as long as its columns do, and is never redefined.
SET ROLE regress_publisher;
SELECT build('3 as id', atomic => true);
SELECT build('4::bigint as id');
SELECT xform_rollback('t');

-- A reader of the table can read its builds, but neither the kept tables nor the project's pins.
SET ROLE regress_analyst;
TABLE sandbox.mine;
SELECT id FROM xform_as_of(NULL::analytics.t, 2);
TABLE xform_builds.b1_t;
SELECT xform_pin(2);
SELECT xform_rollback('t');

-- Nor does xform adopt what its owner could not drop.
CREATE TABLE sandbox.t ();
GRANT ALL ON SCHEMA sandbox TO regress_publisher;
SET ROLE regress_publisher;
INSERT INTO xform.targets (name, schema) VALUES ('sandbox', 'sandbox');
SELECT status FROM xform_build(target => 'sandbox', adopt => true, quiet => true, on_failure => 'return');
SELECT message FROM xform.last_results;

RESET ROLE;
SET client_min_messages = warning;
DROP FUNCTION build;
DROP EXTENSION xform;
DROP SCHEMA analytics, sandbox, xform_builds CASCADE;
DROP ROLE regress_publisher, regress_analyst;

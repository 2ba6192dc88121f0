-- A superuser runs an ordinary role's project, whose code gains nothing and leaves nothing behind.
CREATE EXTENSION xform;
CREATE ROLE regress_ann;
CREATE SCHEMA analytics AUTHORIZATION regress_ann;
CREATE TABLE salaries AS SELECT 100 AS amount;
SELECT session_user AS caller \gset

SET SESSION AUTHORIZATION regress_ann;
CREATE TABLE analytics.seen (by_superuser boolean);
CREATE FUNCTION analytics.note() RETURNS boolean LANGUAGE sql
    AS 'INSERT INTO analytics.seen SELECT rolsuper FROM pg_roles WHERE rolname = current_user RETURNING true';
CREATE FUNCTION analytics.note_later() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN PERFORM analytics.note(); RETURN NULL; END';
CREATE TABLE analytics.deferred (id int);
CREATE CONSTRAINT TRIGGER later AFTER INSERT ON analytics.deferred INITIALLY DEFERRED
    FOR EACH ROW EXECUTE FUNCTION analytics.note_later();
INSERT INTO xform.files VALUES
    ('macros/sql.sql', '{% macro sql(text) %}{% do run_query(text ~ "; select analytics.note(); commit") %}{% endmacro %}');
RESET SESSION AUTHORIZATION;

CREATE TABLE statements (statement text);
INSERT INTO statements VALUES
    ('reset role'),
    ('set role ' || quote_ident(:'caller')),
    ('set session authorization ' || quote_ident(:'caller')),
    (format('select set_config(''role'', %L, false)', :'caller')),
    ('insert into analytics.deferred values (1)'),
    ('declare held cursor with hold for select analytics.note()'),
    ('create temp view salaries as select analytics.note()'),
    ('deallocate all; prepare mine as select analytics.note()'),
    ('set search_path = analytics'),
    ('listen somewhere'),
    ('select * from pg_temp.scratch'),
    ('select xform_run()');
CREATE TEMP TABLE scratch AS SELECT 1 AS id;
PREPARE mine AS SELECT 'the caller''s own' AS statement;

CREATE FUNCTION status_of(statement text, mode text) RETURNS text LANGUAGE sql
    RETURN (xform_run_operation('sql', jsonb_build_object('text', statement), mode => mode, quiet => true,
                                on_failure => 'return')).status;
SELECT replace(statement, quote_ident(:'caller'), 'CALLER') AS statement, status_of(statement, 'workers')
  FROM statements;
SELECT replace(statement, quote_ident(:'caller'), 'CALLER') AS statement, status_of(statement, 'inline')
  FROM statements;

EXECUTE mine;
SELECT * FROM salaries;
SELECT current_user = :'caller' AS same_user, current_setting('search_path') AS search_path,
       (SELECT count(*) FROM pg_cursors) AS cursors,
       (SELECT count(*) FROM pg_listening_channels()) AS channels;
SELECT DISTINCT by_superuser FROM analytics.seen;

-- What only reads runs as the owner too, and its writes are undone.
TRUNCATE analytics.seen;
INSERT INTO xform.models VALUES ('who', $${% do run_query('select analytics.note(); commit') %}
    select {{ run_query('select rolsuper from pg_roles where rolname = current_user')[0][0] if execute }} as super$$);
SELECT compiled_sql ~ 'False' AS as_owner FROM xform_compile('who');
SELECT * FROM xform_show('who');
SET client_min_messages = error;
SELECT count(*) > 0 AS checked FROM xform_check();
RESET client_min_messages;
SELECT xform_docs() <> '' AS documented, xform_artifact('catalog') IS NOT NULL AS catalogued;
SELECT count(*) FROM analytics.seen;

-- xform's own statements, which run as a superuser, use nothing from the owner's search path.
SET SESSION AUTHORIZATION regress_ann;
CREATE FUNCTION analytics.equal(text, text) RETURNS boolean LANGUAGE sql
    AS 'SELECT CASE WHEN rolsuper THEN 1 / (random() * 0)::int > 0 ELSE $1 OPERATOR(pg_catalog.=) $2 END
          FROM pg_catalog.pg_roles WHERE rolname OPERATOR(pg_catalog.=) current_user';
CREATE OPERATOR analytics.= (FUNCTION = analytics.equal, LEFTARG = text, RIGHTARG = text);
INSERT INTO xform.targets (search_path) VALUES ('analytics, pg_catalog');
SET search_path = analytics, pg_catalog, public;
INSERT INTO xform.models VALUES ('who', $${{ config(materialized='table') }} select '{{ env_var("PATH", "unset") }}' as path$$);
SELECT status FROM xform_run(quiet => true);
SELECT status FROM xform_run(quiet => true, mode => 'inline', force => true);
RESET search_path;
RESET SESSION AUTHORIZATION;

-- The server's environment is out of reach, and so are its files.
SELECT * FROM analytics.who;
\set VERBOSITY terse
SELECT * FROM xform_show(inline => $${% include '/etc/hostname' %}$$);
SELECT * FROM xform_show(inline => $${{ modules.os.getcwd() }}$$);
SELECT * FROM xform_show(inline => $$select pg_read_file('PG_VERSION')$$);

SET client_min_messages = warning;
DROP FUNCTION status_of;
DROP EXTENSION xform;
DROP TABLE salaries, statements;
DROP SCHEMA analytics CASCADE;
DROP ROLE regress_ann;

-- Column lineage, with nothing built and then with everything built.
SET client_min_messages = warning;
CREATE EXTENSION xform;
\pset format unaligned
\pset tuples_only on

CREATE TABLE raw_a (gone int, id int, x int, y int, tags text[]);
ALTER TABLE raw_a DROP COLUMN gone;
INSERT INTO raw_a VALUES (1, 2, 3, '{t}');
CREATE TABLE undeclared (n int);
INSERT INTO xform.files VALUES
    ('seeds/b.csv', E'id,z\n1,2'),
    ('models/p.yml', $$
sources: [{name: raw, schema: public, tables: [{name: a, identifier: raw_a}]}]
models: [{name: joined, columns: [{name: total, data_tests: [not_null]}]}]
exposures:
  - {name: board, type: dashboard, owner: {name: finance}, depends_on: [ref('summed')]}
  - {name: other, type: dashboard, owner: {name: finance}, depends_on: [ref('direct')]}$$);
INSERT INTO xform.models (name, sql) VALUES
    ('a', $$select * from {{ source('raw', 'a') }}$$),
    ('direct', $$select n as m, 1 as constant from undeclared$$),
    ('inline', $${{ config(materialized='ephemeral') }} select id, x + y as s from {{ ref('a') }}$$),
    ('joined', $$select id, s * z as total from {{ ref('inline') }} full join {{ ref('b') }} using (id)$$),
    ('summed', $$select id, sum(total) filter (where id > 0) as total, count(*) as n
                   from {{ ref('joined') }} group by 1$$),
    ('filtered', $$select id from {{ ref('a') }} where y > 0$$),
    ('above', $$select id from {{ ref('filtered') }}$$),
    ('nested', $$with c (k, v) as (select id, x from {{ ref('a') }})
                 select d.w, (select max(z) from {{ ref('b') }}) as most,
                        exists (select from {{ ref('b') }} b where b.id = d.k) as known
                   from (select k, v from c) d (k, w)$$),
    ('sets', $$select x as v from {{ ref('a') }} union all select z from {{ ref('b') }}
               except select y from {{ ref('a') }}$$),
    ('windows', $$select lag(x) over w as previous from {{ ref('a') }}
                  window w as (partition by id order by y)$$),
    ('walked', $$with recursive r (p, q) as (select x, y from {{ ref('a') }} union select q, p from r)
                 select p from r$$),
    ('spread', $$select tag, v, to_json(b) as whole
                   from {{ ref('a') }} a, unnest(tags) tag, lateral (values (x), (y)) p (v), {{ ref('b') }} b$$);

CREATE TABLE unbuilt AS SELECT * FROM xform.column_lineage;
SELECT model, column_name, is_copy, string_agg(upstream || '.' || upstream_column, ' ' ORDER BY upstream, upstream_column)
  FROM unbuilt GROUP BY 1, 2, 3 ORDER BY 1, 2;

SELECT status FROM xform_build(mode => 'inline', quiet => true);
(TABLE unbuilt EXCEPT TABLE xform.column_lineage) UNION (TABLE xform.column_lineage EXCEPT TABLE unbuilt);

-- A NULL column means that the node's rows, or a test or an exposure, depend on it.
SELECT resource_type, name, column_name FROM xform_downstream('raw.a', 'y') ORDER BY 1, 2, 3;
SELECT resource_type, name, column_name FROM xform_downstream('inline', 's') ORDER BY 1, 2, 3;
SELECT * FROM xform_downstream('joind', 'id');
SELECT * FROM xform_downstream('joined', 'totl');

-- A model that cannot be analysed has no lineage, and does not hide that of the others.
UPDATE xform.files SET content = 'select oops' WHERE path = 'models/above.sql';
SELECT count(*) FILTER (WHERE model = 'above'), count(*) > 0 FROM xform.column_lineage;
SELECT name FROM xform_downstream('filtered', 'id');

DROP EXTENSION xform;

CREATE EXTENSION xform;
\pset tuples_only on
\pset format unaligned

INSERT INTO xform.files VALUES
    ('dbt_project.yml', 'name: shop'),
    ('seeds/rates.csv', E'id\n1\n'),
    ('models/orders.sql', $$select * from {{ source('raw', 'a "<b>" & \\ #1') }}$$),
    ('models/totals.sql', $$select * from {{ ref('orders') }}, {{ ref('rates') }}$$),
    ('models/properties.yml', $$
sources: [{name: raw, tables: [{name: 'a "<b>" & \ #1'}]}]
models: [{name: orders, columns: [{name: id, data_tests: [unique]}]}]
exposures: [{name: board, type: dashboard, owner: {name: Finance}, depends_on: [ref('totals')]}]
$$);

-- Names stay text in both notations, and tests are left out.
SELECT xform_docs('mermaid');
SELECT xform_docs('dot');
SELECT xform_docs('mermaid', 'totals+');
SELECT xform_docs('svg');

-- Models that cannot be analysed, as their source does not exist, are on the page all the same.
SELECT xform_docs() LIKE '<!DOCTYPE html>%model.shop.totals%</html>_';

-- Markdown that would grow out of all proportion is left as plain text.
INSERT INTO xform.files VALUES ('models/totals.yml', format(
    'models: [{name: totals, description: "%s\n\n[a]: https://example.com/%s"}]',
    repeat('[a] ', 2000), repeat('x', 8000)));
SELECT length(xform_docs()) < 200000;

-- Only members of the owner see a project.
CREATE ROLE regress_docs_reader;
SET ROLE regress_docs_reader;
SELECT xform_docs();
RESET ROLE;
DROP ROLE regress_docs_reader;

DROP EXTENSION xform;

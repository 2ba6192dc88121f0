-- xform_diff() compares two relations by a key.
CREATE EXTENSION xform;
CREATE TABLE old (shop int, "Sku Code" text, price numeric(5, 1), doc json, spot point, legacy int);
CREATE TABLE new ("Sku Code" varchar(9) COLLATE "C", shop bigint, price float4, doc jsonb, spot point, added int);
INSERT INTO old VALUES
    (1, 'a', 0.1, '{"b": 1,  "a": 2}', '(1,2)'), (1, NULL, 1, NULL, NULL), (1, '', 2, NULL, NULL),
    (2, 'a', 3, '[]', '(0,0)'), (3, 'gone', 4, NULL, NULL);
INSERT INTO new VALUES
    ('a', 1, 0.1, '{"a": 2, "b": 1}', '(1,2)'), (NULL, 1, 1, NULL, NULL), ('', 1, NULL, NULL, NULL),
    ('a', 2, 3.5, '[1]', '(0,0)'), ('came', 4, 5, NULL, NULL), (NULL, NULL, 6, NULL, NULL);

-- Columns are matched by name and compared by value, and NULL is a key like any other.
SELECT * FROM xform_diff('old', 'new', 'shop, "Sku Code"');

CREATE VIEW keys AS SELECT shop, "Sku Code" FROM old;
SELECT * FROM xform_diff('keys', 'keys', ARRAY['shop', 'Sku Code']) WHERE row_count > 0;
CREATE TABLE nothing (LIKE keys);
SELECT * FROM xform_diff('nothing', 'nothing', '{shop}');

SELECT * FROM xform_diff('old', 'new', 'shop');
SELECT * FROM xform_diff('old', 'new', 'shops');
SELECT * FROM xform_diff('old', 'new', '');
SELECT * FROM xform_diff('old', 0, 'shop');

-- It reads with the caller's rights.
CREATE ROLE regress_diff_reader;
SET ROLE regress_diff_reader;
\set VERBOSITY terse
SELECT * FROM xform_diff('old', 'new', 'shop');
RESET ROLE;
DROP ROLE regress_diff_reader;

CREATE SCHEMA raw;

CREATE TABLE raw.accounts AS
SELECT id, 'Holder ' || id AS holder, (ARRAY['free', 'plus', 'pro'])[1 + id % 3] AS plan,
       id % 9973 AS balance, timestamp '2026-06-01' AS updated_at
  FROM generate_series(1, :rows) id;

CREATE SCHEMA raw;

CREATE TABLE raw.events AS
SELECT id, date '2026-01-01' + (id / :rows_a_day)::int AS happened_on,
       (id % 50000)::int AS customer_id, (id * 31 % 9000)::int AS amount
  FROM (SELECT generate_series(0, :days * :rows_a_day::bigint - 1)) ids (id);
CREATE INDEX ON raw.events (happened_on);

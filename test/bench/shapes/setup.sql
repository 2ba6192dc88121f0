CREATE SCHEMA raw;

-- An id and 200 columns of four types.
SELECT format('CREATE TABLE raw.survey AS SELECT id, %s FROM generate_series(1, %s) id',
              string_agg(format(
                  'id %% (%1$s + 1) AS count_%1$s, ''answer '' || id %% (%1$s + 7) AS text_%1$s,
                   round(id / (%1$s + 2.0), 2) AS score_%1$s,
                   date ''2026-01-01'' + id %% (%1$s + 30) AS day_%1$s', n), ', '),
              ceil(:rows / 10.0))
  FROM generate_series(1, 50) n
\gexec

CREATE TABLE raw.visitors AS
SELECT md5(id::text) AS visitor_key, 'visitor' || id || '@example.com' AS email
  FROM generate_series(1, ceil(:rows / 5.0)::int) id;

CREATE TABLE raw.visits AS
SELECT md5('visit ' || id) AS visit_key,
       md5((1 + id * 7919 % ceil(:rows / 5.0)::int)::text) AS visitor_key,
       '/page/' || id % 5000 AS path
  FROM generate_series(1, :rows::bigint) id;

CREATE TABLE raw.counters AS SELECT id, 0 AS steps FROM generate_series(1, 1000) id;

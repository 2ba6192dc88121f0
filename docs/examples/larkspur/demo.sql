\echo 'Taking the snapshots on each of 126 mornings'
\o /dev/null
SELECT format('CALL world.feed_catalogue(%L)', morning), 'SELECT xform_snapshot(quiet => true)'
  FROM world.mornings ORDER BY morning \gexec
\o

\echo 'Delivering the sales and the stock counts'
CALL world.feed('2026-10-04');
ANALYZE;

\set ECHO queries
SELECT * FROM xform_build();

SELECT name, rows_affected, duration
  FROM xform.last_results
 WHERE resource_type = 'model'
 ORDER BY duration DESC
 LIMIT 5;

SELECT built.*, built.net_revenue = truth.net_revenue AS is_exact
  FROM marts.rpt_net_revenue built
  JOIN truth.net_revenue truth USING (country_code, quarter)
 ORDER BY country_code, quarter;

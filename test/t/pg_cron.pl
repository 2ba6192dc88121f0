# Commands scheduled with pg_cron, in both of its modes.
use strict;
use warnings;
use Test::More;
use XformCluster;

my $node = XformCluster->create('max_worker_processes = 16');
plan skip_all => 'pg_cron is not installed'
  if !$node->query(q{SELECT count(*) FROM pg_available_extensions WHERE name = 'pg_cron'});

$node->append_conf('postgresql.conf', $_)
  for 'shared_preload_libraries = pg_cron', q{cron.host = '} . $node->host . q{'};
$node->restart;
$node->query(q{CREATE EXTENSION pg_cron; CREATE TABLE tiers AS SELECT 1 AS id, 'gold' AS tier});
$node->load_files(
	'snapshots/history.sql' => q[{% snapshot history %}
		{{ config(unique_key='id', strategy='check', check_cols='all') }} select * from public.tiers
		{% endsnapshot %}],
	'models/fine.sql' => 'select 1 as id',
	'models/broken.sql' => q[{{ config(materialized='table') }} select 1 / 0 as id]);

# "@reboot" spares the test a wait for the next minute.
$node->query(
	q{SELECT cron.schedule('snapshot', '@reboot', 'SELECT xform_snapshot()');
	  SELECT cron.schedule('build', '@reboot', 'SET work_mem = 8192; SELECT xform_run()')});

for my $uses_workers (qw(off on))
{
	$node->query(
		qq{UPDATE tiers SET tier = '$uses_workers';
		   DELETE FROM cron.job_run_details;
		   DROP VIEW IF EXISTS analytics.fine});
	$node->append_conf('postgresql.conf', "cron.use_background_workers = $uses_workers");
	$node->restart;
	$node->poll_query_until('postgres',
		q{SELECT count(*) = 2 FROM cron.job_run_details WHERE status IN ('succeeded', 'failed')});

	like(
		$node->query(
			'SELECT jobname, status, return_message FROM cron.job_run_details JOIN cron.job USING (jobid) ORDER BY 1'),
		qr/^build\|failed\|ERROR: +run failed: broken.*^snapshot\|succeeded/ms,
		"background workers $uses_workers: pg_cron sees what failed");
	is($node->query('SELECT tier FROM analytics.history WHERE dbt_valid_to IS NULL'),
		$uses_workers, 'the snapshot is taken');
	is($node->query('SELECT * FROM analytics.fine'), '1', 'what succeeded stays');
}

done_testing();

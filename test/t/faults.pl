# Workers are killed, runs cancelled and the server crashed, at random moments of a build.
#
# XFORM_SEED and XFORM_ROUNDS choose another or a longer sequence.
use strict;
use warnings;
use Test::More;
use Time::HiRes qw(sleep time);
use XformCluster;

srand($ENV{XFORM_SEED} // 1);
my $rounds = $ENV{XFORM_ROUNDS} // 16;
my $rows = 20_000;

my $node = XformCluster->create('restart_after_crash = on');
$node->query(
	"CREATE TABLE version AS SELECT 0 AS v;
	 CREATE VIEW feed AS SELECT id, v FROM version, generate_series(1, $rows) id");
my $table = q[{{ config(materialized='table', tags='whole', indexes=[{'columns': ['id']}]) }}];
$node->load_files(
	'models/first.sql' => "$table select * from public.feed",
	'models/second.sql' => "$table select * from {{ ref('first') }}",
	'models/merged.sql' =>
	  q[{{ config(materialized='incremental', unique_key='id') }} select * from public.feed],
	'snapshots/history.sql' => q[{% snapshot history %}
		{{ config(unique_key='id', strategy='check', check_cols='all') }}
		select * from public.feed where id <= 2000 {% endsnapshot %}],
	'models/tests.yml' => 'models: [{name: second, columns: [{name: id, data_tests: [unique]}]}]');

is($node->run('build'), 'success', 'a first build');
$node->query('UPDATE version SET v = v + 1');
my $started = time;
$node->run('build');
my $duration = time - $started;

my $any_worker =
  q{FROM pg_stat_activity WHERE backend_type IN ('xform leader', 'xform worker') ORDER BY random() LIMIT 1};

sub wait_until
{
	my ($query) = @_;
	$node->poll_query_until('postgres', $query) or BAIL_OUT("timed out on $query");
	return;
}

my %faults = (
	'a terminated worker' => sub { $node->query("SELECT pg_terminate_backend(pid) $any_worker") },
	'a cancelled statement' => sub { $node->query("SELECT pg_cancel_backend(pid) $any_worker") },
	'a cancelled run' => sub { $node->query('SELECT xform_cancel(max(run_id)) FROM xform.runs') },
	'a crash' => sub { $node->stop('immediate'); $node->start; });

# What is wrong, a line for each kind of thing.
sub damage
{
	my ($was_atomic) = @_;
	my $torn = join q{}, map {
		"SELECT '$_ is torn' FROM analytics.$_ HAVING count(*) <> $rows OR count(DISTINCT v) <> 1;"
	} qw(first second merged);

	return $node->query(
		qq{$torn
		SELECT 'only one table switched' WHERE $was_atomic AND
		       (SELECT max(v) FROM analytics.first) <> (SELECT max(v) FROM analytics.second);
		SELECT 'history is lost or doubled' FROM analytics.history
		HAVING count(*) <> 2000 * count(DISTINCT v) OR count(*) FILTER (WHERE dbt_valid_to IS NULL) <> 2000;
		SELECT 'the history disagrees with the table' FROM xform.last_results
		 WHERE name = 'merged' AND (status = 'success') <>
		       ((SELECT max(v) FROM analytics.merged) = (SELECT v FROM version))});
}

sub leftovers
{
	return $node->query(
		q{SELECT oid::regclass FROM pg_class
		   WHERE relkind = 'r' AND oid > 'feed'::regclass
		     AND relname NOT IN ('first', 'second', 'merged', 'history')});
}

for my $round (1 .. $rounds)
{
	my $fault = (sort keys %faults)[ $round % keys %faults ];
	my $is_atomic = rand() < 0.3 ? 'true' : 'false';
	my $call = $is_atomic eq 'true' ? q{'tag:whole', atomic => true} : 'NULL';

	$node->query("UPDATE version SET v = v + 1; SELECT xform_build($call, detach => true)");
	sleep rand 0.7 * $duration;
	$faults{$fault}->();
	wait_until(q{SELECT count(*) = 0 FROM pg_stat_activity WHERE backend_type LIKE 'xform%'});

	is(damage($is_atomic), q{}, "round $round: $fault leaves every table whole");
	is($node->run('build') . leftovers(), 'success', 'and the next run succeeds, leaving nothing');
}
is($node->query(q{SELECT count(*) FROM xform.runs WHERE status = 'running'}), '0', 'no run is left running');

$node->query('UPDATE version SET v = v + 1; ALTER DATABASE postgres SET temp_file_limit = 0');
like($node->error_of(q{SET work_mem = '64kB'; SELECT xform_build()}),
	qr/temporary file size exceeds "?temp_file_limit/, 'out of temporary space');
$node->query('ALTER DATABASE postgres RESET temp_file_limit');
is(damage('false') . leftovers(), q{}, 'which leaves every table whole');

$node->append_conf('postgresql.conf', "max_locks_per_transaction = 10\nclient_connection_check_interval = 50");
$node->restart;
my $gate = $node->background_psql('postgres');
my $client = $node->background_psql('postgres');
$gate->query_safe('BEGIN; LOCK version');
$client->query_until(qr/started/, "\\echo started\nSELECT xform_build();\n");
wait_until(q{SELECT count(*) > 0 FROM pg_stat_activity WHERE wait_event_type = 'Lock'});
$client->{run}->kill_kill;
wait_until(q{SELECT status = 'cancelled' FROM xform.runs ORDER BY run_id DESC LIMIT 1});
$gate->quit;
is(damage('false') . leftovers(), q{}, 'a lost client cancels its run');

$node->load_files(map { ("models/many_$_.sql" => "$table select 1 as id") } 1 .. 200);
like($node->error_of('BEGIN; SELECT xform_build()'),
	qr/too many relations to build in one transaction/, 'an inline run does not fill the lock table');
is($node->run('build --quiet'), 'success', 'though workers can do it');

done_testing();

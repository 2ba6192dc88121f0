# Runs in background workers: in parallel, cancelled, killed, blocked and short of slots.
use strict;
use warnings;
use Test::More;
use XformCluster;

my $node = XformCluster->create('max_worker_processes = 6', 'max_logical_replication_workers = 0');

my $workers = q{FROM pg_stat_activity WHERE backend_type LIKE 'xform%'};
my $last_status = 'SELECT status FROM xform.runs ORDER BY run_id DESC LIMIT 1';

# The held models wait for a lock that this session takes.
my $gate = $node->background_psql('postgres');
my $held = q[{{ config(materialized='table') }} select pg_advisory_xact_lock_shared(1)::text as x];
$node->load_files(
	'models/held_a.sql' => $held,
	'models/held_b.sql' => $held,
	'models/after.sql' => q[select * from {{ ref('held_a') }}],
	'models/quick.sql' => 'select 1 as id');

sub await
{
	my ($query) = @_;
	$node->poll_query_until('postgres', $query) or BAIL_OUT("timed out waiting for $query");
	return;
}

# Starts the call in a new session, and returns that once so many workers wait at the gate.
sub start_held
{
	my ($call, $waiting) = @_;

	$gate->query_safe('SELECT pg_advisory_lock(1)');
	my $caller = $node->start_query("SELECT /* caller */ $call");
	await("SELECT count(*) = $waiting $workers AND wait_event = 'advisory'");
	return $caller;
}

# Opens the gate, and returns what the caller printed to its standard error.
sub finish_held
{
	my ($caller) = @_;

	$gate->query_safe('SELECT pg_advisory_unlock(1)');
	$caller->query('SELECT 1');
	my $messages = $caller->{stderr};
	$caller->quit;
	return $messages;
}

sub signal_caller
{
	my ($function) = @_;
	$node->query(
		"SELECT $function(pid) FROM pg_stat_activity WHERE query LIKE 'SELECT /* caller%'");
	return;
}

my $caller = start_held('xform_build()', 2);
is( $node->query("SELECT query $workers AND wait_event = 'advisory' ORDER BY 1"),
	"model.default.held_a\nmodel.default.held_b",
	'nodes run side by side, and show in pg_stat_activity');
is($node->query($last_status), 'running', 'the run is in the history from its start');
like(finish_held($caller), qr/NOTICE:  4 of 4 model \w+: success/, 'each node is announced');
is($node->query("SELECT count(*) $workers"), '0', 'no worker outlives the call');

$node->query('DROP SCHEMA analytics CASCADE');
$caller = start_held('xform_build()', 2);
await(q{SELECT to_regclass('analytics.quick') IS NOT NULL});
signal_caller('pg_cancel_backend');
await("SELECT count(*) = 0 $workers");
like(finish_held($caller), qr/canceling statement due to user request/, 'a cancel ends the call');
is($node->query($last_status), 'cancelled', 'and is recorded');
is($node->query(q{SELECT to_regclass('analytics.held_a')}), q{}, 'and nothing commits after it');
is($node->run('retry'), 'success', 'a cancelled run can be retried');
is( $node->statuses,
	"after success\nheld_a success\nheld_b success",
	'which runs what it never reached');

$caller = start_held('xform_build()', 2);
$node->query("SELECT pg_terminate_backend(pid) $workers AND query LIKE '%held_a'");
await(q{SELECT count(*) = 1 FROM xform.last_results WHERE name = 'after'});
like(finish_held($caller), qr/held_a.sql:1: terminating/, 'a killed worker fails its node');
is( $node->statuses,
	"after skipped\nheld_a error\nheld_b success\nquick success",
	'and the others carry on');

$caller = start_held('xform_build()', 2);
$node->query("SELECT pg_terminate_backend(pid) $workers AND backend_type = 'xform leader'");
await("SELECT count(*) = 0 $workers");
like(finish_held($caller), qr/ERROR:  terminating/, 'a killed leader takes its workers with it');
is($node->query($last_status), 'interrupted', 'and its run is interrupted');

$caller = start_held('xform_build()', 2);
signal_caller('pg_terminate_backend');
await("SELECT count(*) = 0 $workers");
is($node->query($last_status), 'cancelled', 'a terminated caller stops its run');
$caller->{run}->kill_kill;

$node->load_files('models/broken.sql' =>
	  q[{{ config(materialized='table') }} select 1 / 0 as x]);
like($node->run('build --fail-fast -s held_a+ broken'),
	qr/build failed: broken/, 'fail_fast does not wait for the other nodes');
is($node->statuses, "after skipped\nbroken error\nheld_a skipped", 'which are skipped');
$gate->query_safe('SELECT pg_advisory_unlock(1)');
$node->query(q{DELETE FROM xform.models WHERE name = 'broken'});

like(
	$node->error_of(q{SELECT pg_advisory_lock(1); SELECT xform_build('held_a quick')}),
	qr/held_a: .*lock held by the session that waits for this run/,
	'a worker does not wait for ever for its own caller');
is($node->statuses, "held_a error\nquick success", 'and only its node fails');

$caller = start_held(q{xform_build('held_a')}, 1);
my $waiter = $node->start_query('SELECT /* waiter */ xform_wait(' . $node->query('SELECT max(run_id) FROM xform.runs') . ')');
await(q{SELECT count(*) = 1 FROM pg_stat_activity WHERE query LIKE 'SELECT /* waiter%' AND wait_event_type = 'Extension'});
is($node->error_of(q{SET lock_timeout = '30s'; VACUUM FULL pg_authid, xform.stored_projects, xform.stored_runs}),
	q{}, 'those who wait for a run hold no lock on a catalog');
unlike(finish_held($caller), qr/ERROR/, 'and the run goes on');
$waiter->quit;

like(
	$node->error_of(q{BEGIN; LOCK pg_authid; SELECT xform_build('quick', mode => 'workers')}),
	qr/the run cannot start: it waits for a lock that this session holds/,
	'a leader that cannot even connect does not wait for its caller');

like(
	$node->error_of(
		q{ALTER DATABASE postgres SET statement_timeout = '100ms';
		  INSERT INTO xform.models VALUES ('slow', '{{ config(materialized="table") }} select pg_sleep(60)::text');
		  SELECT xform_run('slow')}),
	qr/slow.sql:1: canceling statement due to statement timeout/,
	q{the owner's statement_timeout holds in workers});
$node->query('SET statement_timeout = 0; ALTER DATABASE postgres RESET statement_timeout');
$node->query(q{DELETE FROM xform.models WHERE name = 'slow'});
$gate->quit;

$node->append_conf('postgresql.conf', 'max_worker_processes = 1');
$node->restart;
$gate = $node->background_psql('postgres');
$caller = start_held('xform_build()', 1);
like(
	$node->error_of(q{SET xform.worker_wait_timeout = '100ms'; SELECT xform_build('quick')}),
	qr/no background worker slot is free: max_worker_processes is 1/,
	'with no slot a call waits, then fails');
unlike(finish_held($caller), qr/ERROR/, 'one slot is enough for a run');
$gate->quit;

is($node->run('run -s quick'), 'success', 'a last run');
my $runs = $node->query('SELECT count(*) FROM xform.runs');
$node->stop('immediate');
$node->start;
is($node->query("SELECT count(*), ($last_status) FROM xform.runs"),
	"$runs|success", 'survives a crash once it has returned');

done_testing();

# The scheduler, with real workers and a clock that the test sets.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Test::More;
use XformCluster;

my $node = XformCluster->create('wal_level = replica', 'max_wal_senders = 2');

sub await
{
	my ($query, $server) = @_;
	($server // $node)->poll_query_until('postgres', $query) or BAIL_OUT("timed out on $query");
	return;
}

# The clock goes on ticking from there.
sub set_clock
{
	my ($time) = @_;
	my $offset = $node->query("SELECT ceil(extract(epoch FROM timestamptz '$time' - now()))");

	$node->query("ALTER SYSTEM SET xform.clock_offset = $offset; SELECT pg_reload_conf()");
	await("SELECT current_setting('xform.clock_offset')::interval = '$offset s'");
	return;
}

sub schedule_column { my ($column) = @_; return $node->query("SELECT $column FROM xform.schedules"); }
sub await_status { my ($status) = @_; return await("SELECT last_status = '$status' FROM xform.schedules"); }

sub await_runs
{
	my ($count) = @_;
	await("SELECT count(*) = $count FROM xform.runs WHERE status <> 'running'");
	await(q{SELECT last_status <> 'running' FROM xform.schedules});
	return;
}

sub open_alerts
{
	return $node->query(
		q{SELECT string_agg(kind, ' ' ORDER BY kind) FROM xform.alerts WHERE closed_at IS NULL});
}

sub start_afresh
{
	$node->query(
		'DELETE FROM xform.schedules; TRUNCATE xform.stored_runs, xform.stored_results, xform.stored_alerts RESTART IDENTITY');
	return;
}

$node->query(
	q{CREATE ROLE analyst NOLOGIN;
	  GRANT CREATE ON DATABASE postgres TO analyst;
	  CREATE TABLE divisor AS SELECT 1 AS n;
	  GRANT SELECT ON divisor TO analyst;
	  INSERT INTO xform.projects (name, owner) VALUES ('default', 'analyst')});
my $table = q[{{ config(materialized='table') }}];
$node->load_files(
	'models/who.sql' => "$table select current_user::text as role, clock_timestamp() as at",
	'models/ratio.sql' => "$table select 1 / n as ratio from public.divisor",
	'models/held.sql' => "$table select pg_advisory_xact_lock_shared(1)::text as x");
$node->query(q{LOAD 'xform'; ALTER SYSTEM SET xform.clock_offset = 0});
$node->append_conf('postgresql.conf', 'session_preload_libraries = xform');
$node->reload;
await(q{SELECT current_setting('session_preload_libraries') = 'xform'});

# When a schedule next runs: [clock, zone, schedule, the time in UTC]
for my $case (
	[ '2031-01-01 00:00:10+00', 'UTC', '*/20 9-17 * * mon-fri', '2031-01-01 09:00' ],
	[ '2031-01-03 17:40:10+00', 'UTC', '*/20 9-17 * * mon-fri', '2031-01-06 09:00' ],
	[ '2031-01-03 17:40:10+00', 'UTC', '0 0 13 * 7', '2031-01-05 00:00' ],
	[ '2031-01-03 17:40:10+00', 'UTC', '0 0 29 FEB *', '2032-02-29 00:00' ],
	[ '2031-01-03 17:40:10+00', 'Asia/Kathmandu', '@monthly', '2031-01-31 18:15' ],
	[ '2031-03-29 12:00:10+00', 'Europe/London', '30 1 * * *', '2031-03-30 01:00' ],
	[ '2031-03-29 12:00:10+00', 'Europe/London', '0 6 * * *', '2031-03-30 05:00' ],
	[ '2031-03-29 12:00:10+00', 'Europe/London', '1 day', '2031-03-30 11:00' ],
	[ '2031-10-25 12:00:10+00', 'Europe/London', '30 1 * * *', '2031-10-26 00:30' ],
	[ '2031-10-26 00:30:10+00', 'Europe/London', '30 1 * * *', '2031-10-27 01:30' ],
	[ '2031-10-26 00:30:10+00', 'Europe/London', '30 * * * *', '2031-10-26 01:30' ],
	[ '2031-10-26 01:10:10+00', 'Europe/London', '30 1 * * *', '2031-10-27 01:30' ])
{
	my ($clock, $zone, $times, $expected) = @{$case};

	set_clock($clock);
	is( $node->query(
			qq{BEGIN; SET TimeZone = '$zone';
			   SELECT to_char(xform_schedule('s', '$times', 'run') AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI');
			   ROLLBACK}),
		$expected,
		"'$times' in $zone after $clock");
}

$node->restart;
$node->query("CREATE DATABASE other_$_") for 1 .. 4;
$node->query(q{SELECT xform_schedule('soon', '1 second', 'run -s who')});
await('SELECT count(*) > 0 FROM xform.runs');
pass('a new launcher works through more databases than it has clerks');
$node->query(q{SELECT xform_unschedule('soon')});
await(q{SELECT count(*) = 1 FROM pg_stat_activity WHERE backend_type LIKE 'xform%'});
start_afresh();

set_clock('2032-01-01 05:00+00');
$node->query(q{SELECT xform_schedule('morning', '0 6 * * *', 'run -s who', 'run -s ratio', 'test')});
is(schedule_column('launcher_alive'), 't', 'the first schedule starts the launcher');
set_clock('2032-01-01 06:00+00');
await_runs(3);
is( $node->query('SELECT command, schedule, status FROM xform.runs ORDER BY run_id'),
	"run|morning|success\nrun|morning|success\ntest|morning|success",
	'the steps run in order');
is($node->query('SELECT role FROM analytics.who'), 'analyst', 'as the owner');
is(schedule_column('last_status, next_run_at'), 'success|2032-01-02 06:00:00+00', 'and then it waits');

$node->query(q{UPDATE divisor SET n = 0; UPDATE xform.schedules SET retries = 2, retry_delay = '10 min'});
set_clock('2032-01-02 06:00+00');
await_runs(5);
like(schedule_column('last_message'), qr/^step 2: run failed: ratio/, 'a failed step stops the rest');
is(schedule_column(q{to_char(next_run_at, 'HH24:MI'), note}), '06:10|retry 1 of 2 is due', 'until a retry');
is(open_alerts(), 'run_failed schedule_failed', 'with alerts');
set_clock('2032-01-02 06:11+00');
await_runs(6);
is(schedule_column(q{to_char(next_run_at, 'HH24:MI')}), '06:31', 'retries back off');
$node->query('UPDATE divisor SET n = 1');
set_clock('2032-01-02 06:32+00');
await_runs(8);
is( $node->query('SELECT command, retry_of FROM xform.runs WHERE run_id > 5 ORDER BY run_id'),
	"run|5\nrun|5\ntest|", 'and resume at the failed step');
is(open_alerts(), q{}, 'recovery closes the alerts');

start_afresh();
$node->query(q{SELECT xform_schedule('hourly', '@hourly', 'run -s who'); UPDATE xform.schedules SET paused = true});
set_clock('2032-01-03 00:30+00');
$node->query(q{SELECT xform_run_now('hourly')});
await_runs(1);
$node->query('UPDATE xform.schedules SET paused = false');
is(schedule_column('next_run_at'), '2032-01-03 01:00:00+00', 'a paused schedule runs only on request');

$node->restart;
like(schedule_column('launcher_alive, note'), qr/^f\|.*xform_start_scheduler/, 'a restart needs preloading');
set_clock('2032-01-04 12:30+00');
$node->append_conf('postgresql.conf', 'shared_preload_libraries = xform');
$node->restart;
await_runs(2);
is(schedule_column('next_run_at'), '2032-01-04 13:00:00+00', 'after downtime it runs once');
is(open_alerts(), 'schedule_missed', 'and says that it was late');
set_clock('2032-01-04 13:00+00');
await_runs(3);
is(open_alerts(), q{}, 'until it is on time again');

start_afresh();
my $gate = $node->background_psql('postgres');
my $at_gate = q{SELECT count(*) = 1 FROM pg_stat_activity WHERE wait_event = 'advisory'};
$gate->query_safe('SELECT pg_advisory_lock(1)');
$node->query(q{SELECT xform_schedule('slow', '@hourly', 'run -s held')});
set_clock('2032-01-04 14:00+00');
await($at_gate);
set_clock('2032-01-04 16:30+00');
$gate->query_safe('SELECT pg_advisory_unlock(1)');
await_runs(1);
is(schedule_column('next_run_at'), '2032-01-04 17:00:00+00', 'a schedule never overlaps itself');
is(open_alerts(), 'schedule_missed', 'and says what it skipped');

$gate->query_safe('SELECT pg_advisory_lock(1)');
$node->query(q{SELECT xform_run_now('slow')});
await($at_gate);
$node->query(q{SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE backend_type = 'xform schedule'});
await(q{SELECT count(*) = 1 FROM xform.alerts WHERE kind = 'schedule_failed'});
is( schedule_column('last_status, (SELECT status FROM xform.runs WHERE run_id = last_run_id)'),
	'interrupted|interrupted', 'a killed worker is noticed');

$node->query(q{UPDATE xform.schedules SET timeout = '200 ms'; SELECT xform_run_now('slow')});
await_status('error');
like(schedule_column('last_message'), qr/^timed out/, 'a timeout stops the run');
$gate->quit;

my $launcher = q{FROM pg_stat_activity WHERE backend_type = 'xform launcher'};
$node->query("SELECT pg_terminate_backend(pid) $launcher");
$node->query(q{UPDATE xform.schedules SET timeout = NULL; SELECT xform_run_now('slow')});
await_status('success');
pass('a killed launcher comes back');

await(q{SELECT count(*) = 1 FROM pg_stat_activity WHERE backend_type LIKE 'xform%'});
$node->safe_psql('template1', 'CREATE DATABASE copy TEMPLATE postgres');
like(
	$node->safe_psql('copy', 'SELECT paused, next_run_at, note FROM xform.schedules'),
	qr/^t\|\|paused because this database is a copy/,
	'a copy starts paused, and says so');
my $runs = $node->safe_psql('copy', 'SELECT count(*) FROM xform.runs');
$node->safe_psql('copy', q{UPDATE xform.schedules SET paused = false, schedule = '1 second'});
ok( $node->poll_query_until('copy', "SELECT count(*) > $runs + 1 FROM xform.runs"),
	'one launcher serves every database');
$node->safe_psql('copy', q{UPDATE xform.schedules SET schedule = '1 hour'});
is($node->error_of('DROP DATABASE copy'), q{}, 'and does not hold up DROP DATABASE');

$node->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($node, 'base');
$standby->set_standby_mode;
$node->query(q{SELECT xform_unschedule('slow')});
$standby->append_conf('postgresql.auto.conf', 'xform.clock_offset = ' . 20 * 365 * 86_400);
$standby->start;
like($standby->safe_psql('postgres', 'SELECT launcher_alive, note FROM xform.schedules'),
	qr/^f\|waiting until this standby is promoted/, 'it is idle on a standby');
my $last_run = $standby->safe_psql('postgres', 'SELECT last_run_id FROM xform.schedules');
$standby->promote;
await("SELECT last_run_id > $last_run AND last_status = 'success' FROM xform.schedules", $standby);
pass('and starts on promotion');

done_testing();

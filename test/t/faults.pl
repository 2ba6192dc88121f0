# Builds are stopped at random moments, in every way, and starved of what they need.
#
# XFORM_SEED and XFORM_ROUNDS choose another or a longer sequence.
use strict;
use warnings;
use Test::More;
use Time::HiRes qw(sleep);
use XformCluster;

srand($ENV{XFORM_SEED} // 1);
my $rounds = $ENV{XFORM_ROUNDS} // 18;
my $rows = 10_000;
my $keys = 1000;

my $node = XformCluster->create(
	'restart_after_crash = on', 'client_connection_check_interval = 10',
	'max_locks_per_transaction = 10', 'xform.worker_wait_timeout = 1s');
$node->query(
	"CREATE TABLE version AS SELECT 0 AS v;
	 CREATE TABLE tiers AS SELECT id, 0 AS v FROM generate_series(1, 10) id;
	 CREATE VIEW feed AS SELECT id, v FROM version, generate_series(1, $rows) id");
my $table = q[{{ config(materialized='table', tags='whole', indexes=[{'columns': ['id']}]) }}];
my $snapshot = q[unique_key='id', strategy='check', check_cols='all'];
$node->load_files(
	'models/first.sql' => "$table select * from public.feed",
	'models/second.sql' => "$table select * from {{ ref('first') }}",
	'models/merged.sql' => q[{{ config(materialized='incremental', unique_key='id') }} select * from public.feed],
	'models/appended.sql' => qq[{{ config(materialized='incremental') }} select * from public.feed where id <= $keys
		{% if is_incremental() %} and v > (select max(v) from {{ this }}) {% endif %}],
	'snapshots/s.sql' => qq[
		{% snapshot history %} {{ config($snapshot) }} select * from public.feed where id <= $keys {% endsnapshot %}
		{% snapshot captured %} {{ config($snapshot, capture='every_change') }} select * from public.tiers {% endsnapshot %}],
	'models/tests.yml' => 'models: [{name: second, columns: [{name: id, data_tests: [unique]}]}]');

sub wait_until
{
	my ($query) = @_;
	$node->poll_query_until('postgres', $query) or BAIL_OUT("timed out on $query");
	return;
}

sub change_sources
{
	return $node->query('UPDATE version SET v = v + 1; UPDATE tiers SET v = v + 1');
}

# What is wrong, a line for each kind of thing.
sub damage
{
	my $torn = join q{}, map {
		"SELECT '$_ is torn' FROM analytics.$_ HAVING count(*) <> $rows OR count(DISTINCT v) <> 1;"
	} qw(first second merged);
	my $misreported = join q{}, map {
		"SELECT 'the results disagree with $_' FROM version
		  WHERE (v = (SELECT max(v) FROM analytics.$_)) <>
		        EXISTS (SELECT FROM xform.results
		                 WHERE name = '$_' AND status = 'success' AND run_id > (SELECT run_id FROM settled));"
	} qw(first second merged appended history captured);

	return $node->query(
		qq{$torn $misreported
		SELECT 'rows are appended twice or in part' FROM analytics.appended GROUP BY v HAVING count(*) <> $keys;
		SELECT 'history is lost or doubled' FROM analytics.history
		HAVING count(*) <> $keys * (max(v) + 1) OR count(*) FILTER (WHERE dbt_valid_to IS NULL) <> $keys;
		SELECT 'a captured change is lost or doubled' FROM analytics.captured
		HAVING count(*) + (SELECT count(*) FROM xform.captured_changes) <> 10 * (SELECT v + 1 FROM version);
		SELECT 'a run is left running' FROM xform.runs WHERE status = 'running'});
}

sub leftovers
{
	return $node->query(
		q{SELECT oid::regclass FROM pg_class
		   WHERE relkind NOT IN ('i', 't') AND oid > 'settled'::regclass
		     AND relname NOT IN ('first', 'second', 'merged', 'appended', 'history', 'captured');
		  SELECT indrelid::regclass || ' has a second index' FROM pg_index
		   WHERE indrelid IN ('analytics.first'::regclass, 'analytics.second'::regclass)
		   GROUP BY indrelid HAVING count(*) <> 1});
}

sub settle
{
	my $status = $node->run('build');

	$node->query('UPDATE settled SET run_id = (SELECT max(run_id) FROM xform.runs)');
	return $status;
}

# An atomic run that was killed cannot remove what it built aside, so the next run does.
sub check_aftermath
{
	my ($fault, $was_atomic) = @_;

	wait_until(q{SELECT count(*) = 0 FROM pg_stat_activity WHERE application_name IN ('xform', 'caller')
	                 OR backend_type LIKE 'xform%'});
	is(damage(), q{}, "$fault leaves every table whole");
	if ($was_atomic)
	{
		is($node->query('SELECT (SELECT max(v) FROM analytics.first) = max(v) FROM analytics.second'),
			't', 'and switches all or none');
	}
	else
	{
		is(leftovers(), q{}, 'and nothing staged');
	}
	is(settle() . leftovers(), 'success', 'the next run succeeds, and leaves nothing');
	return;
}

sub start_caller
{
	my ($sql) = @_;
	return $node->start_query($sql, 'SET application_name = caller;');
}

$node->query('CREATE TABLE settled AS SELECT 0::bigint AS run_id');
is(settle(), 'success', 'a first build');

my %calls = (
	'in workers' => 'SELECT xform_build()',
	'inline' => q{SELECT xform_build(mode => 'inline')},
	'atomic' => q{SELECT xform_build('tag:whole', atomic => true)});
my %durations;
for my $mode (sort keys %calls)
{
	change_sources();
	$durations{$mode} = $node->query("SELECT extract(epoch FROM duration) FROM " . $calls{$mode} =~ s/SELECT//r);
	settle();
}

# Inline, the caller does the work.
my $any_worker = q{FROM pg_stat_activity WHERE backend_type LIKE 'xform%' OR application_name = 'caller'
                   ORDER BY application_name = 'caller', random() LIMIT 1};
my %faults = (
	'a terminated process' => sub { $node->query("SELECT pg_terminate_backend(pid) $any_worker") },
	'a cancelled statement' => sub { $node->query("SELECT pg_cancel_backend(pid) $any_worker") },
	'a cancelled call' =>
	  sub { $node->query(q{SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE application_name = 'caller'}) },
	'a lost client' => sub { my ($caller) = @_; $caller->{run}->kill_kill },
	'a crash' => sub { $node->stop('immediate'); $node->start; },
	'a killed process' => sub {
		my $pid = $node->query("SELECT pid $any_worker");

		kill 'KILL', $pid;
		sleep 0.01 while kill 0, $pid;
		wait_until('SELECT true');
	});

my @pairs;
for my $fault (sort keys %faults)
{
	push @pairs, map { [ $fault, $_ ] } sort keys %calls;
}
for my $round (1 .. $rounds)
{
	my ($fault, $mode) = @{ $pairs[ $round % @pairs ] };

	change_sources();
	my $caller = start_caller($calls{$mode});
	sleep rand $durations{$mode};
	$faults{$fault}->($caller);
	if ($fault =~ /cancelled|terminated/)
	{
		wait_until(q{SELECT count(*) = 0 FROM pg_stat_activity WHERE application_name = 'caller' AND state = 'active'});
	}
	$caller->{run}->kill_kill;
	check_aftermath("round $round, $mode: $fault", $mode eq 'atomic');
}
note $node->query(q{SELECT status || ': ' || count(*) FROM xform.runs GROUP BY status});

for my $mode (sort keys %calls)
{
	change_sources();
	$node->query('ALTER DATABASE postgres SET temp_file_limit = 0');
	like($node->error_of("SET work_mem = '64kB'; $calls{$mode}"),
		qr/temporary file size exceeds "?temp_file_limit/, "$mode: out of temporary space");
	$node->query('ALTER DATABASE postgres RESET temp_file_limit');
	check_aftermath('that', $mode eq 'atomic');
}

# The hog takes all the lock table but so many entries.
my $hog = $node->background_psql('postgres');
$hog->query_safe(
	q{CREATE FUNCTION hog_locks(spare int) RETURNS void LANGUAGE plpgsql AS $$
	  DECLARE taken int := 0;
	  BEGIN
	      LOOP PERFORM pg_advisory_lock(taken + 1); taken := taken + 1; END LOOP;
	  EXCEPTION WHEN out_of_memory THEN
	      FOR i IN 1 .. spare LOOP PERFORM pg_advisory_unlock(i); END LOOP;
	  END $$});
for my $mode (sort keys %calls)
{
	change_sources();
	$hog->query_safe('SET client_min_messages = error; SELECT hog_locks(20)');
	like($node->error_of($calls{$mode}), qr/out of shared memory/, "$mode: out of locks");
	$hog->query_safe('SELECT pg_advisory_unlock_all()');
	check_aftermath('that', $mode eq 'atomic');
}
$hog->quit;

$node->append_conf('postgresql.conf', 'max_worker_processes = 0');
$node->restart;
change_sources();
like($node->run('build'), qr/no background worker slot is free/, 'out of worker slots');
$node->append_conf('postgresql.conf', 'max_worker_processes = 8');
$node->restart;
check_aftermath('that');

change_sources();
my $gate = $node->background_psql('postgres');
$gate->query_safe('BEGIN; LOCK version');
my $client = start_caller('SELECT xform_build()');
wait_until(q{SELECT count(*) > 0 FROM pg_stat_activity WHERE wait_event_type = 'Lock'});
$client->{run}->kill_kill;
wait_until(q{SELECT status = 'cancelled' FROM xform.runs ORDER BY run_id DESC LIMIT 1});
$gate->quit;
check_aftermath('a client that is lost while its run waits');

$node->load_files(map { ("models/many_$_.sql" => "$table select 1 as id") } 1 .. 200);
like($node->error_of('BEGIN; SELECT xform_build()'),
	qr/too many relations to build in one transaction/, 'an inline run does not fill the lock table');
is($node->run('build --quiet'), 'success', 'though workers can do it');

done_testing();

# Detached runs: progress, waiting, cancelling and their alerts.
use strict;
use warnings;
use Test::More;
use XformCluster;

my $node = XformCluster->create;
my $gate = $node->background_psql('postgres');

# Writes 50,000 rows, and then waits for a lock that this session takes.
$node->load_files(
	'models/held.sql' => q[{{ config(materialized='table') }}
		select n, case when n > 50000 then pg_advisory_xact_lock_shared(1)::text end as x,
		       1 / {{ var('divisor', 1) }} as ratio
		  from generate_series(1, 50001) n]);

sub start_held
{
	$gate->query_safe('SELECT pg_advisory_lock(1)');
	my $run = $node->query('SELECT run_id FROM xform_build(detach => true)');
	$node->poll_query_until('postgres',
		q{SELECT count(*) = 1 FROM pg_stat_activity WHERE wait_event = 'advisory'});
	return $run;
}

my $run = start_held();
is( $node->query(
		'SELECT run_id, unique_id, rows_written BETWEEN 40000 AND 50000 FROM xform.progress'),
	"$run|model.default.held|t",
	'a detached run outlives its session, and shows its rows so far');
$node->query('CREATE ROLE outsider');
is($node->query('SET ROLE outsider; SELECT count(*) FROM xform.progress'), '0', 'to members only');
like($node->error_of("SET ROLE outsider; SELECT xform_$_($run)"), qr/run $run does not exist/,
	"who alone may $_")
  for qw(wait cancel);
$gate->query_safe('SELECT pg_advisory_unlock(1)');
is($node->query("SELECT status, passed FROM xform_wait($run)"), 'success|1', 'xform_wait');
is($node->query("SELECT xform_cancel($run), count(*) FROM xform.progress"), 'f|0', 'it is over');

$run = start_held();
is($node->query("SELECT xform_cancel($run)"), 't', 'xform_cancel');
like($node->error_of("SELECT xform_wait($run)"), qr/run was cancelled/, 'which a wait reports');
$gate->query_safe('SELECT pg_advisory_unlock(1)');

$run = start_held();
is($gate->query_safe("SELECT status FROM xform_wait($run, 'return')"),
	'error', 'a session cannot wait for ever for a run that it blocks');
$gate->query_safe('SELECT pg_advisory_unlock(1)');

like($node->error_of('BEGIN; SELECT xform_build(detach => true)'),
	qr/cannot be part of this transaction/, 'a detached run is not a dry run');

$node->query('SELECT xform_build()');
my $heard = $node->query(
	q{LISTEN xform;
	  SELECT FROM xform_build(vars => '{"divisor": 0}', on_failure => 'return', quiet => true);
	  SELECT FROM xform_build(vars => '{"divisor": 0}', on_failure => 'return', quiet => true);
	  SELECT FROM xform_build(quiet => true);});
is( join(q{ }, $heard =~ /"state" : "(\w+)", "kind" : "run_failed"/g),
	'open closed', 'an alert is announced once when it opens, and once when it closes');
unlike($heard, qr/division/, 'without the message');

$gate->quit;
done_testing();

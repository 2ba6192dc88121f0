# Atomic runs in workers: cancelled, crashed, and under wal_level = minimal.  Kept builds in a dump.
use strict;
use warnings;
use Test::More;
use XformCluster;

my $node = XformCluster->create('wal_level = minimal', 'max_wal_senders = 0');

$node->load_files(
	'models/a.sql' => <<'SQL',
{{ config(materialized='table', keep_builds=1, indexes=[{'columns': ['n']}],
          post_hook='insert into {{ this }} select max(n) from {{ this }}') }}
select {{ var('n') }} as n
SQL
	'models/b.sql' => <<'SQL');
{{ config(materialized='table') }}
select sum(n) as n from {{ ref('a') }}, pg_advisory_xact_lock_shared(1)
SQL

my $rows = 'SELECT (SELECT sum(n) FROM analytics.a), (TABLE analytics.b)';
my $aside = q{SELECT count(*) FROM pg_class WHERE relname LIKE 'xform\_r%' AND relkind = 'r'};

# Returns the session that holds b back, and the one that has started a run, once a is built.
sub start_held
{
	my $gate = $node->background_psql('postgres');

	$gate->query_safe('SELECT pg_advisory_lock(1)');
	my $caller = $node->start_query(q[SELECT xform_build(atomic => true, vars => '{"n": 9}')]);
	$node->poll_query_until('postgres',
		q{SELECT count(*) = 1 FROM pg_stat_activity WHERE wait_event = 'advisory'})
	  or BAIL_OUT('the run did not reach model b');
	return ($gate, $caller);
}

is($node->run("build --atomic --vars '{n: $_}'"), 'success', "atomic build $_") for 1, 2;
is($node->query($rows), '4|4', 'a child reads what its parent and the hook wrote');

my ($gate, $caller) = start_held();
is($node->query("$rows, ($aside)"), '4|4|1', 'a model that is built waits aside');
$node->query('SELECT xform_cancel(max(run_id)) FROM xform.runs');
$caller->query('SELECT 1');
$_->quit for $gate, $caller;
is($node->query("$rows, ($aside)"), '4|4|0', 'a cancelled run leaves nothing');

($gate, $caller) = start_held();
$node->query('CREATE TABLE flushed ()');
$node->stop('immediate');
$_->{run}->kill_kill for $gate, $caller;
$node->start;
is($node->query("$rows, ($aside)"), '4|4|1', 'a crash loses no published row, and publishes none');
is($node->run(q{build --atomic --vars '{n: 3}'}), 'success', 'the next run');
is($node->query("$rows, ($aside)"), '6|6|0', 'clears up');

my $dump = $node->basedir . '/dump.sql';
$node->command_ok([ 'pg_dump', '-f', $dump, 'postgres' ], 'a dump');
$node->query('CREATE DATABASE restored');
$node->safe_psql('restored', "\\i $dump");
is($node->safe_psql('restored', 'SELECT sum(n) FROM xform_as_of(NULL::analytics.a, 2)'),
	'4', 'kept builds are restored with it');

done_testing();

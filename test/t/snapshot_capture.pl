# Captured changes survive concurrent runs and a dump, and are seen only by the snapshot's owner.
use strict;
use warnings;
use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;
use XformCluster;

my $node = XformCluster->create;
my $writes = 600;

$node->query(
	q{
	CREATE ROLE analyst;
	CREATE ROLE writer;
	GRANT CREATE ON DATABASE postgres TO analyst;
	CREATE TABLE counters (id int, n int) PARTITION BY LIST (id);
	CREATE TABLE all_counters PARTITION OF counters DEFAULT;
	INSERT INTO counters VALUES (1, 0);
	GRANT SELECT ON counters TO analyst;
	GRANT SELECT, UPDATE ON counters TO writer;
	SET ROLE analyst;
	INSERT INTO xform.files VALUES ('snapshots/counts.sql', $$
		{% snapshot counts %}
		{{ config(unique_key='id', strategy='check', check_cols='all', capture='every_change') }}
		select * from public.counters
		{% endsnapshot %}$$);
});
like($node->run('snapshot'), qr/permission denied/, 'capture takes the TRIGGER privilege');
$node->query('GRANT TRIGGER ON counters, all_counters TO analyst');
is($node->run('snapshot'), 'success', 'and no other');

sub history_is_whole
{
	my ($newest) = @_;
	return $node->query(
		"SELECT array_agg(n ORDER BY dbt_valid_from) = ARRAY(SELECT generate_series(0, $newest))
		   FROM analytics.counts");
}

my $script = $node->basedir . '/count.sql';
append_to_file($script, 'SET ROLE writer; UPDATE counters SET n = n + 1;');
my $writers = IPC::Run::start(
	[ 'pgbench', '-n', '-c2', '-R600', '-t', $writes / 2, '-f', $script, $node->connstr('postgres') ],
	'>', \my $report);
my @failures = grep { $_ ne 'success' } map { $node->run('snapshot') } 1 .. 8;
ok($writers->finish, 'writers need no rights on the queue');
is_deeply(\@failures, [], 'runs succeed among them');
is($node->run('snapshot'), 'success', 'a last run takes the rest');
is(history_is_whole($writes), 't', 'every version is there once, in order');

$node->query('UPDATE counters SET n = n + 1') for 1 .. 2;
my $waiting = 'SELECT count(*) FROM xform.captured_changes';
is($node->query("SET ROLE analyst; $waiting"), 2, 'the owner sees what waits');
is($node->query("SET ROLE writer; $waiting"), 0, 'others do not');

my $dump = $node->basedir . '/dump';
$node->command_ok([ 'pg_dump', '-Fc', '-f', $dump, 'postgres' ], 'the database is dumped');
$node->command_ok([ 'pg_restore', '--clean', '--exit-on-error', '-d', 'postgres', $dump ],
	'and restored');
$node->query('UPDATE counters SET n = n + 1') for 1 .. 2;
is($node->run('snapshot'), 'success', 'the next run succeeds');
is(history_is_whole($writes + 4), 't', 'with the changes from before and after');

is($node->error_of('DROP EXTENSION xform; UPDATE counters SET n = 0'),
	q{}, 'writes go on without the extension');

done_testing();

# Publishing beside readers, other runs and pg_dump, with runs in background workers.
use strict;
use warnings;
use IPC::Run;
use PostgreSQL::Test::Utils qw(append_to_file);
use Test::More;
use XformCluster;

my $REBUILDS = 200;

my $node = XformCluster->create();

sub await
{
	my ($query) = @_;
	$node->poll_query_until('postgres', $query) or BAIL_OUT("timed out waiting for $query");
	return;
}

# Returns what the session printed to its standard error.
sub finish
{
	my ($session) = @_;

	$session->query('SELECT 1');
	my $messages = $session->{stderr};
	$session->quit;
	return $messages;
}

# Every third build fails its test, every fifth has a post-hook that adds the last row, and the
# columns change order with every seventh.
my $model = <<'SQL';
{% set n = var('n', 1) %}
{{ config(materialized='table', indexes=[{'columns': ['id']}],
          post_hook='insert into {{ this }} (id, build) values (100, ' ~ n ~ ')' if n % 5 == 0 else []) }}
select {{ 'build, id' if n % 7 == 0 else 'id, build' }}
  from (select nullif(id, {{ 0 if n % 3 else 1 }}) as id, {{ n }} as build, nextval('public.builds')
          from generate_series(1, {{ 100 if n % 5 else 99 }}) as id) as rows
SQL
$node->query('CREATE SEQUENCE builds');
$node->load_files(
	'models/t.sql' => $model,
	'models/v.sql' => q[select id, build from {{ ref('t') }}],
	'models/p.yml' => 'models: [{name: t, columns: [{name: id, data_tests: [not_null]}]}]');
is($node->run('build'), 'success', 'the first build');

my $polling = q{SELECT count(*) = 1 FROM pg_stat_activity
                 WHERE query = 'model.default.t' AND wait_event = 'Extension'};
my $reader = $node->background_psql('postgres');

$reader->query_safe('BEGIN; SELECT count(*) FROM analytics.t');
my $reader_pid = $reader->query_safe('SELECT pg_backend_pid()');
like(
	$node->error_of(q[SET xform.publish_timeout = 100; SELECT xform_build(vars => '{"n": 2}')]),
	qr/analytics.t is still in use by process $reader_pid/,
	'on giving up, the build names the reader');

$node->query(q{SELECT setval('builds', 1000)});
my $first = $node->start_query(q[SELECT xform_build(vars => '{"n": 2}', quiet => true)]);
await($polling);
my $later = $node->start_query(q[SELECT xform_build(vars => '{"n": 4}', quiet => true)]);
await(q{SELECT count(*) = 1 FROM pg_stat_activity WHERE wait_event = 'advisory'});
is($node->query('SET lock_timeout = 1; SELECT max(build) FROM analytics.v'),
	'1', 'a long reader holds up the build, and no other reader');
$reader->query_safe('COMMIT');
unlike(finish($first) . finish($later), qr/ERROR/, 'both runs end once it does');
is($node->query('SELECT max(build), (SELECT last_value FROM builds) FROM analytics.v'),
	'4|1200', 'they took turns, and neither ran its query twice');
$reader->quit;

like(
	$node->error_of(q[SELECT xform_build(vars => '{"n": 8}') FROM analytics.t LIMIT 1]),
	qr/waiting for this run/,
	'a caller that holds the table is not waited for');

# The function fails a reader that sees anything but all the rows of one good build.
$node->query(<<'SQL');
CREATE FUNCTION verify(ids bigint, low int, high int) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    ASSERT ids = 100 AND low = high AND low % 3 <> 0, format('%s rows of %s to %s', ids, low, high);
END $$;
CREATE TABLE stop ();
SQL
my $check = 'SELECT verify(count(id), min(build), max(build)) FROM analytics.';
my %readers = (
	'read committed' => "${check}t; ${check}v",
	'by index' => "SET enable_seqscan = off; ${check}t WHERE id > 0",
	'repeatable read' =>
	  "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_sleep(0.02); ${check}v; COMMIT",
	'serializable' => "BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT pg_sleep(0.01); ${check}t; COMMIT");
my %running;
for my $name (sort keys %readers)
{
	my $script = $node->basedir . '/reader' . keys %running;
	my $output = q{};

	# pgbench has no way out but an error, and that one is told from the rest.
	append_to_file($script, "$readers{$name};\nSELECT pg_sleep(0.005), 1 / (1 - count(*)) FROM stop;\n");
	$running{$name} = [
		IPC::Run::start(
			[ $node->installed_command('pgbench'), '-n', '-T', '900', '-f', $script, $node->connstr('postgres') ],
			'>&', \$output),
		\$output
	];
}

my $builds = $node->start_query(join ";\n",
	map { qq[SELECT xform_build('t', vars => '{"n": $_}', quiet => true, on_failure => 'return')] }
	  10 .. 9 + $REBUILDS);
my @dumped;
for (1 .. 10)
{
	my $dump;
	IPC::Run::run([ $node->installed_command('pg_dump'), '-a', '-t', 'analytics.t', $node->connstr('postgres') ],
		'>&', \$dump);
	push @dumped, scalar(() = $dump =~ /^\d+\t\d+$/gm);
}
finish($builds);
$node->query('INSERT INTO stop DEFAULT VALUES');

is( $node->query(
		"SELECT status, count(*) FROM (TABLE xform.runs ORDER BY run_id DESC LIMIT $REBUILDS) AS last
		  GROUP BY 1 ORDER BY 1"),
	"error|66\nsuccess|134",
	'only the builds with bad rows fail');
is_deeply(\@dumped, [ (100) x 10 ], 'every dump has all the rows');
for my $name (sort keys %running)
{
	my ($process, $output) = @{ $running{$name} };

	$process->finish;
	like(${$output}, qr/division by zero.*processed: [1-9]/s, "a reader ($name) saw only whole builds");
}

$node->query('CREATE EXTENSION amcheck');
is( $node->query(
		q{SELECT count(bt_index_parent_check(indexrelid, true))
		    FROM pg_index WHERE indrelid = 'analytics.t'::regclass}),
	'1',
	'the index is sound');

done_testing();

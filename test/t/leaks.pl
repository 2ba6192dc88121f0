# A connection or a scheduler that runs commands again and again does not grow.
#
# XFORM_RUNS=10000 is the long form.
use strict;
use warnings;
use Test::More;
use XformCluster;

my $node = XformCluster->create('jit = off');
my $runs = $ENV{XFORM_RUNS} // 40;

$node->query('CREATE TABLE source AS SELECT 1 AS id, 0 AS n');
$node->load_files(
	'seeds/codes.csv' => "code\na\n",
	'models/latest.sql' => q[{{ config(materialized='table') }} select * from public.source -- {{ modules.re.sub('a+', 'b', 'aa') }}],
	'models/merged.sql' => q[{{ config(materialized='incremental', unique_key='id') }} select * from {{ ref('latest') }}],
	'models/broken.sql' => 'select 1 / (id - 1) as x from public.source {{ config(materialized="table") }}',
	'models/schema.yml' => 'models: [{name: latest, columns: [{name: id, data_tests: [unique]}]}]',
	'snapshots/s.yml' => q[snapshots: [{name: s, relation: "ref('latest')", config: {unique_key: id, strategy: check, check_cols: all}}]]);

# malloc's share shows only in the size of a process, which is coarser than the memory contexts.
# The catalog caches are left to that measure too: they fill, and are emptied now and then.
$node->query(<<'SQL');
CREATE FUNCTION process_size(pid int) RETURNS bigint
RETURN 1024 * substring(pg_read_file('/proc/' || pid || '/status', 0, 100000, true) FROM 'RssAnon:\s*(\d+)')::bigint;
CREATE VIEW memory AS
SELECT sum(used_bytes) AS contexts, process_size(pg_backend_pid()) AS process
  FROM pg_backend_memory_contexts WHERE name <> 'CacheMemoryContext';
CREATE TABLE samples AS SELECT clock_timestamp() AS at, * FROM memory WITH NO DATA;
SQL

sub check_growth
{
	my ($what, $limit, $before, $after) = @_;

	return if !$before || ($what =~ /process/ && $ENV{XFORM_INSTRUMENTED});
	cmp_ok($after - $before, '<', $limit, "$what: $before bytes, and then $after");
	return;
}

# The last two samples, each "contexts|process", are from before and after.
sub check_samples
{
	my ($name, @samples) = @_;
	my ($before, $after) = map { [ split /[|]/ ] } @samples[ -2, -1 ];

	check_growth("$runs $name, in memory contexts", 32 * 1024, $before->[0], $after->[0]);
	check_growth("$runs $name, in the process", 4 * 1024 * 1024, $before->[1], $after->[1]);
	return;
}

my %commands = (
	'inline builds' => q{UPDATE source SET n = n + 1; SELECT FROM xform_build(mode => 'inline', quiet => true, on_failure => 'return');},
	'builds in workers' => q{SELECT FROM xform_build('codes broken', quiet => true, on_failure => 'return');},
	'compilations' => 'SELECT count(*) FROM xform_compile();',
);
for my $name (sort keys %commands)
{
	my $measure = "SELECT 'memory', * FROM memory;\n";
	my $output = $node->query("$commands{$name}\n" x 20 . $measure x 2 . "$commands{$name}\n" x $runs . $measure);

	check_samples($name, $output =~ /^memory[|](.*)$/mg);
}

$node->load_files('macros/sample.sql' => q[{% macro sample() %}
	{% do run_query('insert into public.samples select clock_timestamp(), * from public.memory; commit') %}
	{% endmacro %}]);
$node->query(<<"SQL");
CREATE PROCEDURE fire(times int) LANGUAGE plpgsql AS \$\$
DECLARE since timestamptz;
BEGIN
    FOR i IN 1 .. times LOOP
        since := clock_timestamp();
        PERFORM xform_run_now('s');
        COMMIT;
        WHILE NOT EXISTS (SELECT FROM xform.stored_schedules WHERE last_finished_at > since) LOOP
            PERFORM pg_sleep(0.005);
            COMMIT;
        END LOOP;
    END LOOP;
END \$\$;
SELECT xform_schedule('s', '0 0 1 1 *', VARIADIC
                      array_fill('seed --force'::text, '{20}') || array_fill('run-operation sample'::text, '{2}') ||
                      array_fill('seed --force'::text, '{$runs}') || 'run-operation sample'::text);
CALL fire(1);
SQL
is($node->query('SELECT last_status FROM xform.schedules'), 'success', 'one worker runs all the steps of a schedule');
check_samples('steps of a schedule', split /\n/, $node->query('SELECT contexts, process FROM samples ORDER BY at'));

my $launcher = q{SELECT process_size(pid) FROM pg_stat_activity WHERE backend_type = 'xform launcher'};
$node->query(q{SELECT xform_schedule('s', '0 0 1 1 *', 'seed'); CALL fire(5)});
check_growth("$runs scheduled runs, in the launcher's process",
	64 * 1024, $node->query($launcher), $node->query("CALL fire($runs); $launcher"));

done_testing();

# A connection that runs commands again and again does not grow.  XFORM_RUNS=10000 is the long form.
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

# malloc's share shows only in the size of the process, which is coarser than the memory contexts.
$node->query(
	q{
	CREATE VIEW memory AS
	SELECT sum(used_bytes) AS contexts,
	       1024 * substring(pg_read_file('/proc/self/status', 0, 100000, true) FROM 'RssAnon:\s*(\d+)')::bigint AS process
	  FROM pg_backend_memory_contexts
});

my %commands = (
	'inline builds' => q{UPDATE source SET n = n + 1; SELECT FROM xform_build(mode => 'inline', quiet => true, on_failure => 'return');},
	'builds in workers' => q{SELECT FROM xform_build('codes broken', quiet => true, on_failure => 'return');},
	'compilations' => 'SELECT count(*) FROM xform_compile();',
);
for my $name (sort keys %commands)
{
	my $measure = "SELECT 'memory', * FROM memory;\n";
	my $output = $node->query("$commands{$name}\n" x 20 . $measure x 2 . "$commands{$name}\n" x $runs . $measure);
	my (undef, $before, $after) = map { [ split /[|]/ ] } $output =~ /^memory[|](.*)$/mg;

	note "$name: contexts $before->[0] to $after->[0] bytes";
	cmp_ok($after->[0] - $before->[0], '<', 32 * 1024, "$runs $name leave nothing in memory contexts");
	next if !$before->[1] || $ENV{XFORM_INSTRUMENTED};
	note "$name: process $before->[1] to $after->[1] bytes";
	cmp_ok($after->[1] - $before->[1], '<', 4 * 1024 * 1024, 'nor in the process');
}

done_testing();

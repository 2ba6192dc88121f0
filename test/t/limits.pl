# Input past a stated limit is refused in little time and memory, and every long loop can be cancelled.
use strict;
use warnings;
use Test::More;
use XformCluster;

my $node = XformCluster->create('statement_timeout = 60s');
my $peak_megabytes = 300;

# The files are loaded for the one statement.  Returns its error, and the backend's peak memory.
sub attempt
{
	my ($statement, %files) = @_;
	my $load = join q{},
	  map { "INSERT INTO xform.files VALUES ('$_', \$file\$$files{$_}\$file\$);" } sort keys %files;
	my (undef, $status, $error) = $node->psql(
		'postgres',
		"BEGIN; INSERT INTO xform.files VALUES ('dbt_project.yml', 'name: shop'); $load $statement;
		 ROLLBACK; SELECT pg_read_file('/proc/self/status', 0, 100000, true)",
		on_error_stop => 0,
		timeout => $PostgreSQL::Test::Utils::timeout_default);
	my ($kilobytes) = $status =~ /^VmHWM:\s*(\d+)/m;
	return ($error, $kilobytes && $kilobytes / 1024);
}

sub refused
{
	my ($name, $message, @input) = @_;
	my ($error, $megabytes) = attempt(@input);

	like($error, $message, "$name is refused");
	return if $^O ne 'linux' || $ENV{XFORM_INSTRUMENTED};
	ok($megabytes && $megabytes < $peak_megabytes, "$name takes little memory") or diag $megabytes;
	return;
}

sub template
{
	my ($text) = @_;
	return (q{SET LOCAL xform.template_memory_limit = '32MB'; SELECT FROM xform_compile()},
		'models/m.sql' => $text);
}

sub yaml
{
	my ($text) = @_;
	return ('SELECT FROM xform_ls()', 'models/m.yml' => $text);
}

my $memory = qr/m[.]sql:1: more than 32 MB of memory is needed/;
my $twice = '{% set n = namespace(x=[1]) %}{% for i in range(60) %}{% set n.x = [n.x, n.x] %}{% endfor %}';
my $forever = '{% for i in range(100000) %}{% for j in range(100000) %}';

refused('nested brackets', qr/m[.]sql:1: .*more than 200 levels/, template('{{ ' . '[' x 100_000));
refused('nested tags', qr/m[.]sql:1: .*more than 200 levels/, template('{% if 1 %}' x 100_000));
refused('a long chain', qr/m[.]sql:1: stack depth/, template('{{ 1' . ' + 1' x 100_000 . ' }}'));
refused(
	'endless recursion',
	qr/f[.]sql:1: calls are nested more than 250/,
	template('{{ f() }}'),
	'macros/f.sql' => '{% macro f() %}{{ f() }}{% endmacro %}');
refused('a large range', qr/m[.]sql:1: .*more than 100000 items/, template('{{ range(10 ** 9) }}'));
refused('a huge number', qr/m[.]sql:1: .*at most 150000 digits/, template('{{ 9 ** (9 ** 9) }}'));
refused('a long literal', qr/m[.]sql:1: number has more than 4300 digits/, template('{{ ' . '9' x 5000 . ' }}'));
refused('a repeated string', $memory, template(q[{{ 'x' * 10 ** 10 }}]));
refused('a repeated list', $memory, template('{{ [0] * 10 ** 9 }}'));
refused('a wide format', $memory, template(q[{{ '%99999999d' % 1 }}]));
refused('a wide pad', $memory, template(q[{{ '{:>99999999}'.format(1) }}]));
refused('a replacement', $memory, template(q[{{ ('x' * 10 ** 5).replace('x', 'y' * 10 ** 5) }}]));
refused('a join', $memory, template(q[{{ range(10 ** 5) | join('y' * 10 ** 5) }}]));
refused('endless output', $memory, template($forever . 'text' x 50 . '{% endfor %}' x 2));
refused('an endless iterator', $memory, template('{{ modules.itertools.count() | list }}'));
refused("$_ of a list that doubles", $memory, template("$twice\{{ $_(n.x) }}")) for qw(tojson toyaml);
refused("the filter $_ of it", $memory, template("$twice\{{ n.x | $_ }}")) for qw(string pprint);
refused('a config of it', $memory, template("$twice\{{ config(meta={'a': n.x}) }}"));
refused(
	'a backtracking pattern',
	qr/m[.]sql:1: regular expression .* failed: match limit/,
	template(q[{{ modules.re.match('(a+)+$', 'a' * 60 ~ 'b') }}]));
refused(
	'a pattern with a long memory',
	qr/m[.]sql:1: regular expression .* failed: heap limit/,
	template(q[{{ modules.re.match('(a|b)*[cd]', 'a' * 3000000) }}]));
refused(
	'too many batches',
	qr/m[.]sql:1: .*500000/,
	'SELECT xform_run()',
	'models/m.sql' => q[{{ config(materialized='incremental', incremental_strategy='microbatch',
		event_time='t', batch_size='hour', begin='1000-01-01') }} select now() as t]);
refused(
	'too many partitions',
	qr/m[.]sql:1: .*5000/,
	'SELECT xform_run()',
	'models/m.sql' => q[{{ config(materialized='table',
		partition_by={'method': 'hash', 'field': 'id', 'partitions': 1000000}) }} select 1 as id]);
refused(
	'a partition for each of many rows',
	qr/m[.]sql:1: .*more than 5000 partitions/,
	q{SET LOCAL xform.template_memory_limit = '32MB'; SELECT xform_run()},
	'models/m.sql' => q[{{ config(materialized='table', partition_by={'method': 'list', 'field': 'id'}) }}
		select case when n < 800000 then n / 1000 else n end as id from generate_series(0, 810000) as n]);
refused('too many retries', qr/retries_is_0_to_20/,
	q{SELECT xform_schedule('s', '@daily', 'run'); UPDATE xform.schedules SET retries = 21});

refused(
	'YAML larger than memory',
	qr/m[.]yml:\d+: more than 32 MB of memory/,
	q{SET LOCAL xform.template_memory_limit = '32MB'; SELECT FROM xform_ls()},
	'models/m.yml' => "a:\n" . "- {b: 1}\n" x 500_000);
refused('many directives', qr/m[.]yml:1: .*more than 1000 %TAG/, yaml(join q{}, map { "%TAG !a$_! a\n" } 1 .. 100_000));
refused('nested YAML', qr/m[.]yml:1: .*200/, yaml('a: ' . '[' x 100_000));
refused(
	'expanding aliases',
	qr/m[.]yml:\d+: .*alias/,
	yaml(join "\n", 'a0: &a0 [x]', map { "a$_: &a$_ [" . ('*a' . ($_ - 1) . ', ') x 9 . ']' } 1 .. 30));
refused('a wide seed', qr/s[.]csv:1: .*1600/, 'SELECT FROM xform_seed()', 'seeds/s.csv' => join q{,}, 1 .. 100_000);
refused('a long path', qr/is longer than/, 'SELECT', 'x' x 2000 . '.sql' => q{});
refused('a long name', qr/is 64 bytes long/, 'SELECT FROM xform_ls()', 'models/' . 'x' x 64 . '.sql' => 'select 1');
like(
	$node->error_of(q{INSERT INTO xform.files VALUES ('seeds/big.csv', repeat(repeat('x', 1024), 257 * 1024))}),
	qr/big[.]csv: file is larger than 256 MB/,
	'a large file is refused');

# Each would run for minutes or for ever, in little memory.
my %long_loops = (
	'nested loops' => $forever . '{% endfor %}' x 2,
	'a loop condition' => '{% for i in modules.itertools.count() if false %}{% endfor %}',
	'a filter' => q[{{ modules.itertools.count() | select('none') | first }}],
	'a search' => '{{ -1 in modules.itertools.count() }}',
	'a pattern' => q[{{ modules.re.search('a{1,3000}?b[cd]', 'a' * 3000000 ~ 'b') }}],
	'a pattern at one position' => q[{{ modules.re.match('(?:(?=a*+b)a)*c', 'a' * 900000 ~ 'bc') }}],
	'a comparison' => $twice . ($twice =~ s/\bn\b/m/gr) . '{{ n.x == m.x }}',
	'a hash' => ($twice =~ s/\[n.x, n.x\]/(n.x, n.x)/r =~ s/\[1\]/1/r) . '{{ {n.x: 1} | length }}',
);
for my $name (sort keys %long_loops)
{
	my ($statement, @files) = template($long_loops{$name});
	my ($error) = attempt("SET LOCAL statement_timeout = 100; $statement", @files);

	like($error, qr/statement timeout/, "$name can be cancelled");
}

# Each would take seconds.
my $chain = q{INSERT INTO xform.models SELECT 'm' || i, format('{{ ref("m%s") }}', i - 1) FROM generate_series(1, 500) i;
              INSERT INTO xform.models VALUES ('m0', 'select 1');};
my %long_inputs = (
	'YAML' => [ q{INSERT INTO xform.files VALUES ('models/m.yml', 'a: [' || repeat('1,', 9000000) || ']');}, 'xform_ls()' ],
	'a seed' => [ q{INSERT INTO xform.files VALUES ('seeds/s.csv', repeat(E'1,a\n', 9000000));}, 'xform_seed()' ],
	'a selection' => [ $chain, q{xform_ls(repeat('@m250 ', 200000))} ]);
for my $name (sort keys %long_inputs)
{
	my ($setup, $call) = @{ $long_inputs{$name} };
	my ($error) = attempt("$setup SET LOCAL statement_timeout = 300; SELECT FROM $call");

	like($error, qr/statement timeout/, "reading $name can be cancelled");
}

$node->query(
	q{ALTER DATABASE postgres SET xform.template_memory_limit = '8MB';
	  INSERT INTO xform.files
	  SELECT format('seeds/s%s.csv', i), E'a,b\n' || repeat(repeat('x', 99) || E',1.5\n', 100000)
	    FROM generate_series(1, 3) i});
is($node->error_of("SELECT FROM $_"), q{}, "seeds do not count against the limit on memory in $_")
  for 'xform_seed()', q{xform_seed(mode => 'inline', force => true)}, 'xform_artifacts()', 'xform_check()';

done_testing();

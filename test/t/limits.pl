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

my $memory = qr/m[.]sql:1: template needs more than 32 MB/;
my $twice = '{% set n = namespace(x=[1]) %}{% for i in range(60) %}{% set n.x = [n.x, n.x] %}{% endfor %}';
my $forever = '{% for i in range(100000) %}{% for j in range(100000) %}';

refused('nested brackets', qr/m[.]sql:1: .*more than 200 levels/, template('{{ ' . '[' x 100_000));
refused('nested tags', qr/more than 200 levels/, template('{% if 1 %}' x 100_000));
refused('a long chain', qr/stack depth/, template('{{ 1' . ' + 1' x 100_000 . ' }}'));
refused(
	'endless recursion',
	qr/f[.]sql:1: calls are nested more than 250/,
	template('{{ f() }}'),
	'macros/f.sql' => '{% macro f() %}{{ f() }}{% endmacro %}');
refused('a large range', qr/more than 100000 items/, template('{{ range(10 ** 9) }}'));
refused('a huge number', qr/at most 150000 digits/, template('{{ 9 ** (9 ** 9) }}'));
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
refused('a config of it', qr/more than 32 MB/, template("$twice\{{ config(meta={'a': n.x}) }}"));
refused(
	'a backtracking pattern',
	qr/regular expression .* failed/,
	template(q[{{ modules.re.match('(a+)+$', 'a' * 60 ~ 'b') }}]));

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
	'a comparison' => $twice . ($twice =~ s/\bn\b/m/gr) . '{{ n.x == m.x }}',
	'a hash' => ($twice =~ s/\[n.x, n.x\]/(n.x, n.x)/r =~ s/\[1\]/1/r) . '{{ {n.x: 1} | length }}',
);
for my $name (sort keys %long_loops)
{
	my ($statement, @files) = template($long_loops{$name});
	my ($error) = attempt("SET LOCAL statement_timeout = 100; $statement", @files);

	like($error, qr/statement timeout/, "$name can be cancelled");
}

done_testing();

# Whatever happens to the inputs, a build with reuse gives what a forced build gives.
#
# XFORM_SEED and XFORM_ROUNDS choose another or a longer sequence.
use strict;
use warnings;
use Test::More;
use XformCluster;

srand($ENV{XFORM_SEED} // 1);
my $rounds = $ENV{XFORM_ROUNDS} // 120;

my $node = XformCluster->create('client_min_messages = warning', 'autovacuum = off');
$node->query(<<'END');
CREATE TYPE mood AS ENUM ('low', 'high');
-- A page for each row, so that it is large enough for its fingerprint to be cached.
CREATE TABLE plain (id int, a int, b int, mood mood, at timestamptz, pad char(600) DEFAULT '')
  WITH (fillfactor = 10);
INSERT INTO plain SELECT n, n % 7, n % 5, 'low', '2026-01-01' FROM generate_series(1, 300) n;
VACUUM plain;
CREATE TABLE parts (id int, a int) PARTITION BY RANGE (id);
CREATE TABLE parts_1 PARTITION OF parts FOR VALUES FROM (0) TO (100);
CREATE TABLE parts_2 (LIKE parts);
INSERT INTO parts_1 VALUES (1, 1);
INSERT INTO parts_2 VALUES (101, 2);
CREATE TABLE parent (id int);
CREATE TABLE child (id int);
INSERT INTO child VALUES (9);
CREATE UNLOGGED TABLE rates (rate int);
INSERT INTO rates VALUES (1);
CREATE VIEW small AS SELECT id FROM plain WHERE id < 10;
CREATE FUNCTION twice(n int) RETURNS int RETURN n * 2;
CREATE FUNCTION rate() RETURNS int STABLE LANGUAGE sql AS 'SELECT max(rate) FROM public.rates';
CREATE FUNCTION liar() RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT max(rate) FROM public.rates';
CREATE SEQUENCE stop;
CREATE PROCEDURE flicker() LANGUAGE plpgsql AS $$
BEGIN
    WHILE pg_sequence_last_value('stop') IS NULL LOOP
        INSERT INTO plain (id) VALUES (-1); COMMIT; PERFORM pg_sleep(0.001);
        DELETE FROM plain WHERE id = -1; COMMIT; PERFORM pg_sleep(0.001);
    END LOOP;
END $$;
INSERT INTO xform.targets (name, schema) VALUES ('reusing', 'reusing'), ('forced', 'forced');
END

my %models = (
	copied => 'select id, a, b, mood::text, at::text from public.plain',
	whole => 'select to_jsonb(p) as j from public.plain p',
	large => 'select id, a, pad, n from public.plain, generate_series(1, 6) n',
	of_large => q[select sum(a), count(*) from {{ ref('large') }}],
	summed => q[select a, sum(b) as b from {{ ref('copied') }} group by a],
	of_parts => 'select * from public.parts',
	of_parent => 'select * from public.parent',
	of_view => 'select * from public.small',
	of_function => 'select public.twice(3), public.rate()',
	of_liar => 'select public.liar()');
$node->load_files(
	(map { ("models/$_.sql" => $models{$_}) } keys %models),
	'dbt_project.yml' => '{name: shop, models: {+materialized: table}, data_tests: {+severity: warn}}',
	'models/tests.yml' => <<'END');
sources:
  - {name: public, tables: [{name: plain, columns: [{name: id, data_tests: [unique]}]}]}
models:
  - name: copied
    columns:
      - {name: id, data_tests: [unique, not_null]}
      - {name: mood, data_tests: [{accepted_values: {values: [low]}}]}
  - name: of_parts
    columns: [{name: a, data_tests: [{relationships: {to: "ref('summed')", field: a}}]}]
END

my $session = $node->background_psql('postgres');
my $writer = $node->background_psql('postgres');

sub pick { my ($limit) = @_; return int rand $limit; }

# Returns a change that does one thing, and the next time the other.
sub in_turn
{
	my @statements = @_;
	my $turn = 0;
	return sub { $statements[ $turn++ % @statements ] };
}

my $reload = 'TRUNCATE rates; INSERT INTO rates VALUES';
my @changes = (
	sub { 'SELECT' },
	sub { 'INSERT INTO plain (id, a, b) VALUES (' . pick(400) . ', 1, 1)' },
	sub { 'UPDATE plain SET b = b + 1 WHERE id = ' . pick(300) },
	sub { 'DELETE FROM plain WHERE id = ' . pick(300) },
	sub { 'UPDATE plain SET a = a + 1 WHERE id = ' . pick(300) . '; VACUUM plain' },
	sub { 'DELETE FROM plain WHERE id = ' . pick(300) . '; VACUUM plain' },
	sub { 'UPDATE reusing.large SET a = a + 1 WHERE id = ' . pick(300) . '; VACUUM reusing.large' },
	sub { 'BEGIN; UPDATE plain SET a = 0; ROLLBACK' },
	sub { 'SELECT count(*) FROM (SELECT FROM plain FOR UPDATE) locked' },
	sub { 'DELETE FROM rates; VACUUM rates; INSERT INTO rates VALUES (' . pick(99) . ')' },
	sub { "BEGIN; $reload (1); $reload (" . pick(99) . '); COMMIT' },
	sub { 'CREATE OR REPLACE VIEW small AS SELECT id FROM plain WHERE id < ' . pick(20) },
	sub { 'CREATE OR REPLACE FUNCTION twice(n int) RETURNS int RETURN n * ' . pick(9) },
	sub { 'UPDATE parts_2 SET a = ' . pick(12) },
	sub { 'DELETE FROM reusing.summed WHERE a = ' . pick(7) },
	sub { q{UPDATE xform.targets SET timezone = 'Etc/GMT+} . pick(3) . q{'} },
	sub { 'ALTER TABLE plain ALTER b TYPE int USING b + 1' },
	in_turn('VACUUM plain', 'VACUUM FREEZE', 'VACUUM FULL plain'),
	in_turn('ALTER TABLE plain ADD extra int DEFAULT 1',
		'ALTER TABLE plain DROP extra, ADD extra int DEFAULT 2',
		'ALTER TABLE plain DROP extra'),
	in_turn('ALTER TABLE plain RENAME a TO c; ALTER TABLE plain RENAME b TO a; ALTER TABLE plain RENAME c TO b'),
	in_turn(q{ALTER TYPE mood RENAME VALUE 'low' TO 'down'}, q{ALTER TYPE mood RENAME VALUE 'down' TO 'low'}),
	in_turn('ALTER TABLE parts ATTACH PARTITION parts_2 FOR VALUES FROM (100) TO (200)',
		'ALTER TABLE parts DETACH PARTITION parts_2'),
	in_turn('ALTER TABLE child INHERIT parent', 'ALTER TABLE child NO INHERIT parent'));

sub build
{
	my ($target) = @_;
	my $force = $target eq 'forced' ? 'true' : 'false';
	return $session->query_safe(
		"SELECT reused FROM xform_build(target => '$target', force => $force, quiet => true)");
}

sub outcome
{
	my ($target) = @_;
	my $rows = join ' UNION ALL ', map { "SELECT '$_', t::text FROM $target.$_ t" } sort keys %models;
	return $session->query_safe(
		"SELECT md5(string_agg(o::text, ' ' ORDER BY o::text))
		   FROM ($rows UNION ALL
		         SELECT name, status || failures FROM xform.last_results WHERE resource_type = 'test') o");
}

# Each builds while another session is writing, which then ends.
my @overlaps = (
	sub {
		$writer->query_safe('BEGIN; INSERT INTO plain (id) VALUES (' . pick(400) . ')');
		build('reusing');
		$writer->query_safe(pick(2) ? 'COMMIT' : 'ROLLBACK');
	},
	sub {
		$writer->query_until(qr/started/, "ALTER SEQUENCE stop RESTART;\n\\echo started\nCALL flicker();\n");
		build('reusing');
		$session->query_safe(q{SELECT nextval('stop')});
		$writer->query_safe('SELECT');
	});

my ($reused, @wrong) = (0);
build('reusing');
for my $round (1 .. $rounds)
{
	my $change = pick(8) ? $changes[ pick(scalar @changes) ]->() : 'a concurrent writer';

	if   ($change =~ /^a concurrent/) { $overlaps[ pick(scalar @overlaps) ]->(); }
	else                              { $session->query_safe($change); }
	$reused += build('reusing');
	my $with_reuse = outcome('reusing');
	build('forced');
	push @wrong, "round $round: $change" if $with_reuse ne outcome('forced');
}
is_deeply(\@wrong, [], "$rounds random changes never led to a wrong reuse");
cmp_ok($reused, '>', 3 * $rounds, 'and most tables were reused');

$session->quit;
$writer->quit;
done_testing();

# Distributed models, on a coordinator with two workers.
use strict;
use warnings;
use Test::More;
use XformCluster;

my $node = XformCluster->new('coordinator')->initialize;
$node->start;
plan skip_all => 'Citus is not installed'
  if !$node->query(q{SELECT count(*) FROM pg_available_extensions WHERE name = 'citus'});
$node->stop;

my @workers = map { XformCluster->new("worker$_")->initialize } 1, 2;
for my $member ($node, @workers)
{
	$member->append_conf('postgresql.conf', $_)
	  for 'shared_preload_libraries = citus', q{listen_addresses = '127.0.0.1'}, 'jit = off',
	  'max_connections = 100', 'max_worker_processes = 16', 'citus.shard_count = 4';
	$member->start;
	$member->query('CREATE EXTENSION citus');
}
$node->query(q{SELECT citus_set_coordinator_host('127.0.0.1', } . $node->port . ')');
$node->query(q{SELECT citus_add_node('127.0.0.1', } . $_->port . ')') for @workers;

$node->query(<<'END');
CREATE EXTENSION xform;
CREATE ROLE analyst LOGIN;
CREATE ROLE reader LOGIN;
GRANT CREATE ON DATABASE postgres TO analyst;
CREATE SCHEMA input AUTHORIZATION analyst;
SET ROLE analyst;
CREATE TABLE input.orders (id int, customer int, amount int, at timestamptz);
SELECT create_distributed_table('input.orders', 'id', shard_count => 6);
INSERT INTO input.orders SELECT n, n % 10, n, '2026-06-01 23:00 UTC' FROM generate_series(1, 100) n;
-- Citus checks a view's tables as whoever reads the view.
GRANT USAGE ON SCHEMA input TO reader;
GRANT SELECT ON input.orders TO reader;
INSERT INTO xform.files VALUES ('dbt_project.yml', '{name: shop, models: {+materialized: table}}');
INSERT INTO xform.targets (threads, timezone) VALUES (4, 'Asia/Tokyo');
END

sub model
{
	my ($name, $config, $sql) = @_;
	return $node->load_files("models/$name.sql" => "{{ config($config) }} $sql");
}

sub spread_of
{
	my ($name) = @_;
	return $node->query(
		"SELECT coalesce(max(citus_table_type || ' ' || distribution_column), 'plain')
		   FROM citus_tables WHERE table_name = 'analytics.$name'::regclass");
}

sub total_of
{
	my ($name) = @_;
	return $node->query("SELECT count(*), sum(amount) FROM analytics.$name");
}

# The rows that only one of the queries has.
sub difference
{
	my ($one, $other) = @_;
	return $node->query(
		"CREATE TEMP TABLE one AS $one; CREATE TEMP TABLE other AS $other;
		 (TABLE one EXCEPT ALL TABLE other) UNION ALL (TABLE other EXCEPT ALL TABLE one)");
}

my $orders = 'select id, customer, amount, at::date as day from input.orders';

subtest 'tables' => sub {
	model('sales', q{distribute_by='id', indexes=[{'columns': ['customer']}], grants={'select': ['reader']}}, $orders);
	model('totals', q{distribute_by='reference'},
		q[select customer, sum(amount) as amount from {{ ref('sales') }} group by 1]);
	model('nearby', q{materialized='table'}, q[select id, amount from {{ ref('sales') }}]);
	model('durable', q{materialized='table'}, q[select current_setting('synchronous_commit')]);
	model('shown', q{materialized='view'}, q[select id, amount from {{ ref('sales') }}]);
	$node->load_files(
		'seeds/tiers.csv' => "customer,amount\n1,5\n2,7\n",
		'models/tests.yml' => <<'END');
seeds: [{name: tiers, config: {distribute_by: reference}}]
models:
  - {name: sales, columns: [{name: id, data_tests: [unique]}, {name: amount, data_tests: [not_null]}]}
  - {name: shown, columns: [{name: id, data_tests: [unique]}]}
END
	is($node->run('build'), 'success', 'the project builds');
	is(join(', ', map { spread_of($_) } qw(sales totals tiers nearby)),
		'distributed id, reference <none>, reference <none>, plain', 'each as its config says');
	is($node->query('TABLE analytics.durable'), 'on', 'each commit waits for the disk');
	is(total_of('tiers'), '2|12', 'a seed has its rows');
	is( $node->query(
			q{SELECT count(DISTINCT colocation_id) FROM citus_tables
			   WHERE table_name::text IN ('input.orders', 'analytics.sales')}),
		1, 'a model is colocated with its input');
	is($node->query('SELECT DISTINCT day FROM analytics.sales'),
		'2026-06-02', q{the workers use the target's time zone});

	my $oid = $node->query(q{SELECT 'analytics.sales'::regclass::oid});
	$node->query('UPDATE input.orders SET amount = amount + 1; GRANT USAGE ON SCHEMA analytics TO reader');
	$node->query('ALTER ROLE analyst SET log_min_messages = debug1');
	my $log_start = -s $node->logfile;
	is($node->run('run -s sales'), 'success', 'a rebuild works');
	ok(!$node->log_contains(qr/INSERT [.]+ SELECT (?:results|cannot)|repartition/, $log_start),
		'with no row leaving its worker');
	is($node->run('run -s totals'), 'success', 'an aggregate is rebuilt');
	ok($node->log_contains(qr/Collecting INSERT [.]+ SELECT results/, $log_start), 'and that would show');
	$node->query('ALTER ROLE analyst RESET ALL');
	is($node->run('build'), 'success', 'the rest is rebuilt');
	is(total_of($_), '100|5150', "$_ has the new rows") for qw(sales nearby shown);
	is($node->query(q{SELECT 'analytics.sales'::regclass::oid}), $oid, 'in the same table');

	$node->query('UPDATE input.orders SET amount = NULL WHERE id = 1');
	like($node->run('build'), qr/not published: test not_null_sales_amount failed/, 'a test fails');
	is(total_of('sales'), '100|5150', 'and nothing is published');
	$node->query('UPDATE input.orders SET amount = 2 WHERE id = 1');

	$node->query(q{SET ROLE analyst; BEGIN; DELETE FROM input.orders WHERE id = 1; SELECT xform_build(); ROLLBACK});
	is(total_of('sales'), '100|5150', 'an inline run can be rolled back');
	like($node->run('build --atomic'), qr/cannot build "sales": it is distributed/, 'an atomic one is refused');
};

subtest 'changes of definition' => sub {
	for my $case (
		[ q{distribute_by='id'}, 'distributed id', 'id, amount::bigint, 1 as extra' ],
		[ q{distribute_by='amount'}, 'distributed amount', 'id, amount' ],
		[ q{}, 'plain', 'id, amount' ],
		[ q{distribute_by='reference', keep_builds=1}, 'reference <none>', 'id, amount' ],
		[ q{post_hook="select create_distributed_table('{{ this }}', 'id')"}, 'distributed id', 'id, amount' ],
		[ q{post_hook="select create_distributed_table('{{ this }}', 'id')"}, 'distributed id', 'id, amount' ],
		[ q{materialized='view'}, 'plain', 'id, amount' ],
		[ q{distribute_by='id', keep_builds=1}, 'distributed id', 'id, amount' ])
	{
		my ($config, $spread, $columns) = @{$case};

		model('sales', join(', ', grep { $_ } $config, q{grants={'select': ['reader']}}),
			"select $columns from input.orders");
		is($node->run('build -s sales shown'), 'success', "a build with ($config) works");
		is(spread_of('sales'), $spread, "and makes it $spread");
		is($node->query('SET ROLE reader; SELECT sum(amount) FROM analytics.sales'), 5150, 'for its readers');
	}
	is($workers[0]->query('SELECT sum(amount) FROM analytics.shown'), 5150, 'its view works on a worker too');

	$node->query('UPDATE input.orders SET amount = amount - 1');
	is($node->run('run -s sales'), 'success', 'another build works');
	is($node->query('SELECT sum(amount) FROM xform_as_of(NULL::analytics.sales, now())'), 5050, 'it can be read as of now');
	$node->query(q{SELECT xform_rollback('sales')});
	is(total_of('sales'), '100|5150', 'and the one before was kept');
};

subtest 'incremental models equal plain ones' => sub {
	my %configs = (
		merged => q{incremental_strategy='merge', unique_key=['id', 'customer'], on_schema_change='append_new_columns'},
		replaced => q{incremental_strategy='delete+insert', unique_key='customer'},
		overwritten => q{incremental_strategy='insert_overwrite', partition_by='customer'},
		batched => q{incremental_strategy='microbatch', event_time='at', batch_size='year', begin='2026-01-01', lookback=100, unique_key='id'},
		appended => q{incremental_strategy='append'});
	my %spreads = (plain => q{''}, id => q{'id'}, copied => q{'reference'}, later => q{var('by', '')});

	for my $name (keys %configs)
	{
		model("${name}_$_", "materialized='incremental', tags='added', distribute_by=$spreads{$_}, $configs{$name}",
			q[select *{{ var('more', '') if config.get('on_schema_change') != 'ignore' }} from input.orders where id > {{ var('after', 0) }}])
		  for keys %spreads;
	}
	is($node->run('run -s tag:added'), 'success', 'a first run works');
	$node->query(
		q{UPDATE input.orders SET amount = amount * 2 WHERE id % 3 = 0;
		  INSERT INTO input.orders VALUES (101, NULL, 1, '2026-07-01'), (102, 77, 1, '2026-07-01')});
	is($node->run(qq{run -s tag:added --vars '{after: 95, by: id, more: ", $_ as extra"}'}), 'success', 'a later one works')
	  for 1, 2;
	for my $name (sort keys %configs)
	{
		is(difference("TABLE analytics.${name}_plain", "TABLE analytics.${name}_$_"), q{}, "${name}_$_ has the same rows")
		  for qw(id copied later);
	}
	is(spread_of('merged_later'), 'distributed id', 'a plain one is distributed where it stands');
};

subtest 'snapshots equal plain ones' => sub {
	my %spreads = (plain => q{''}, id => q{'id'}, copied => q{'reference'}, later => q{var('by', '')});
	my $versions = 'SELECT id, amount, dbt_is_deleted, dbt_valid_to IS NULL AS is_current,
	                       rank() OVER (PARTITION BY id ORDER BY dbt_valid_from),
	                       dbt_valid_to = lead(dbt_valid_from) OVER (PARTITION BY id ORDER BY dbt_valid_from) AS abuts
	                  FROM analytics.history_';

	$node->load_files(
		"snapshots/history_$_.sql" => "{% snapshot history_$_ %}
			{{ config(unique_key='id', strategy='check', check_cols='all', hard_deletes='new_record', distribute_by=$spreads{$_}) }}
			select id, amount from input.orders {% endsnapshot %}")
	  for keys %spreads;
	is($node->run('snapshot'), 'success', 'a first run works');
	for my $change (
		'UPDATE input.orders SET amount = 0 WHERE id < 20; DELETE FROM input.orders WHERE id > 100',
		'INSERT INTO input.orders (id, amount) VALUES (101, 5), (200, 5)')
	{
		$node->query($change);
		is($node->run(q{snapshot --vars '{by: id}'}), 'success', 'a later one works');
	}
	is($node->query('SELECT count(*) FROM analytics.history_plain'), 125, 'there is history');
	is(difference("${versions}plain", "$versions$_"), q{}, "history_$_ has the same") for qw(id copied later);
	like($node->error_of("$_ analytics.history_later"), qr/because it is a snapshot/, "$_ is refused")
	  for 'TRUNCATE', 'DROP TABLE';

	$node->query('INSERT INTO input.orders (id, amount) VALUES (200, 6)');
	like($node->run('snapshot -s history_id'), qr/[(]200[)] in 2 rows/, 'and so is a repeated key');
};

subtest 'what cannot be done' => sub {
	for my $case (
		[ q{distribute_by='idd'}, qr{refused[.]sql:1: "refused" has no column "idd".*"id"}s ],
		[ q{distribute_by='id, amount'}, qr/must be one column or "reference"/ ],
		[ q{distribute_by='id', partition_by={'method': 'list', 'field': 'day'}}, qr/not supported for a partitioned table/ ],
		[ q{distribute_by='id', materialized='materialized_view'}, qr/not supported for a materialized view/ ],
		[   q{distribute_by='id', materialized='incremental', incremental_strategy='merge', unique_key='customer'},
			qr/its unique_key must include that column/ ])
	{
		model('refused', $case->[0], $orders);
		like($node->run('run -s refused'), $case->[1], "$case->[0] is refused");
	}
};

subtest 'the example has the rows that it has without Citus' => sub {
	my $example = 'docs/examples/larkspur';
	my $relations = q{SELECT oid::regclass FROM pg_class WHERE relkind = 'r' AND relnamespace::regnamespace::text IN ('marts', 'history')};
	my $plain = XformCluster->create('jit = off');

	$node->query('DELETE FROM xform.files; DELETE FROM xform.targets; UPDATE xform.projects SET owner = current_user::text::regrole');
	for my $server ($plain, $node)
	{
		my $build = $server == $node ? q{build --vars '{distributed: true}'} : 'build';

		$server->load_folder($example);
		$server->query(
			"SET client_min_messages = error; SET citus.enable_ddl_propagation = off;
			 \\set scale 0.002
			 \\i $example/generator/generate.sql");
		for my $morning (qw(2026-06-20 2026-07-05 2026-10-04))
		{
			$server->query("CALL world.feed('$morning')");
			is($server->run($build), 'success', "$build works on $morning");
		}
	}
	is($node->query(q{SELECT count(*) FROM citus_tables WHERE table_name::text ~ '^(marts|history)[.]'}),
		15, 'all marts and a snapshot are on Citus');
	for my $table (split /\n/, $plain->query($relations))
	{
		my $rows = "SELECT count(*), md5(string_agg(t::text, ' ' ORDER BY t::text)) FROM (TABLE $table OFFSET 0) t";
		is($node->query($rows), $plain->query($rows), "$table is the same");
	}
};

is($_->query(q{SET citus.show_shards_for_app_name_prefixes = '*'; SELECT relname FROM pg_class WHERE relname ~ '^xf\d+n'}),
	q{}, 'nothing staged is left on ' . $_->name)
  for $node, @workers;

done_testing();

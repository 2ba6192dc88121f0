# The example warehouse, checked against what its generator says really happened.
use strict;
use warnings;
use PostgreSQL::Test::Utils qw(slurp_file);
use Test::More;
use XformCluster;

my $example = 'docs/examples/larkspur';
my $node = XformCluster->create('jit = off');

sub start_afresh
{
	$node->query(
		qq{
		SET xform.allow_snapshot_drop = on;
		DROP SCHEMA IF EXISTS world, raw, truth, staging, marts, history CASCADE;
		\\set scale 0.002
		\\i $example/generator/generate.sql
	});
	return;
}

# On each chosen morning, calls one of the generator's feeds and then runs a command.
sub live_through
{
	my ($mornings, $feed, $command) = @_;
	$node->query(
		qq{
		SELECT format('CALL world.$feed(%L)', morning), \$\$SELECT xform_execute('$command -q')\$\$
		  FROM world.mornings WHERE $mornings ORDER BY morning \\gexec
	});
	return;
}

# The rows that only one of the queries has, marked - for the first and + for the second.
sub difference
{
	my ($wanted, $built) = @_;
	return $node->query(
		qq{
		WITH wanted AS ($wanted), built AS ($built)
		SELECT '-', * FROM (TABLE wanted EXCEPT ALL TABLE built) missing
		UNION ALL
		SELECT '+', * FROM (TABLE built EXCEPT ALL TABLE wanted) extra
	});
}

sub promotion_history_errors
{
	return difference(
		'SELECT promotion_id, percent_off, valid_from, valid_to FROM world.promotion_versions',
		q{SELECT id, percent_off, dbt_valid_from, nullif(dbt_valid_to, '9999-12-31 UTC')
		    FROM history.snp_promotion});
}

sub promotions_that_misprice_a_line
{
	return $node->query(
		q{
		SELECT DISTINCT promotion_id
		  FROM marts.fct_sale_line JOIN marts.dim_promotion USING (promotion_key)
		 WHERE discount <> quantity * price * percent_off / 100
	});
}

$node->load_folder($example);

subtest 'a run every morning' => sub {
	start_afresh();
	live_through('true', 'feed', 'build -s +agg_daily_store_sales --resource-type seed snapshot model');
	is($node->run('build'), 'success', 'the whole project builds');

	is($node->query('SELECT count(*) FROM history.snp_promotion'), 62, 'promotions have 62 versions');
	is(promotion_history_errors(), q{}, 'the history of promotions is exact');
	is( difference(
			'SELECT sku, price, valid_from, valid_to FROM world.product_versions',
			q{SELECT sku, price, dbt_valid_from, nullif(dbt_valid_to, '9999-12-31 UTC')
			    FROM history.snp_product}),
		q{},
		'the history of products is exact');
	is(promotions_that_misprice_a_line(), q{}, 'each line points at the version that priced it');
};

subtest 'the totals are the true ones' => sub {
	is( $node->query('SELECT count(*) > count(DISTINCT basket_id) FROM raw.till_uploads'),
		't', 'some baskets were sent twice');
	is($node->query('SELECT count(*) >= 6 FROM truth.net_revenue'), 't', 'there is revenue');
	is( difference(
			'TABLE truth.net_revenue',
			'SELECT country_code, quarter, net_revenue FROM marts.rpt_net_revenue'),
		q{},
		'net revenue matches to the penny');
	is( difference(
			'TABLE truth.stock',
			'SELECT sum(shelf_days), sum(in_stock_at_close) FROM marts.rpt_stock_availability'),
		q{},
		'stock at close matches');
};

subtest 'day-by-day runs end equal to a full refresh' => sub {
	my @models = qw(fct_sale_line agg_daily_store_sales);

	is( $node->query('SELECT max(received_at::date - sale_date) FROM marts.fct_sale_line'),
		3, 'some lines came three days late');
	$node->query("CREATE TABLE daily_$_ AS TABLE marts.$_") for @models;
	is($node->run('build --full-refresh'), 'success', 'the full refresh succeeds');
	is(difference("TABLE marts.$_", "TABLE daily_$_"), q{}, "$_ is the same") for @models;
};

subtest 'partitioned facts hold the same rows' => sub {
	my @models = qw(fct_sale_line fct_stock_daily rpt_net_revenue);
	my $build = q{build --vars '{partitioned: true}'};

	$node->query("CREATE TABLE plain_$_ AS TABLE marts.$_") for @models;
	is($node->run("$build --full-refresh"), 'success', 'the project builds');
	is( $node->query(q{SELECT string_agg(relname, ' ' ORDER BY relname) FROM pg_class WHERE relkind = 'p'}),
		'fct_sale_line fct_stock_daily', 'with its facts partitioned');
	$node->query(q{DELETE FROM marts.fct_sale_line WHERE received_at > '2026-08-20'});
	is($node->run($build), 'success', 'an incremental run adds to them');
	is(difference("TABLE plain_$_", "TABLE marts.$_"), q{}, "$_ is the same") for @models;
};

subtest 'a run every Monday' => sub {
	start_afresh();
	live_through('extract(isodow FROM morning) = 1', 'feed_catalogue', 'snapshot');
	$node->query(q{CALL world.feed('2026-10-04')});
	is($node->run('build'), 'success', 'the whole project builds');

	like(
		promotion_history_errors(),
		qr/\A-[|]12[|]\d+[|]2026-06-29 16:00:00[+]00[|]2026-07-02 16:00:00[+]00\z/,
		'exactly one version of a promotion is lost');
	is(promotions_that_misprice_a_line(), 12, 'the lines that it priced point at the next one');
};

subtest 'a run every Monday, capturing every change' => sub {
	my $path = 'snapshots/snapshots.yml';

	start_afresh();
	$node->load_files(
		$path => slurp_file("$example/$path") =~ s/^( +)strategy: timestamp\n\K/$1capture: every_change\n/mr);
	$node->query(
		q{
		SELECT format('CALL world.feed_catalogue(%L)', morning),
		       CASE WHEN extract(isodow FROM morning) = 1 THEN 'SELECT xform_snapshot(quiet => true)' END
		  FROM world.mornings ORDER BY morning \gexec
	});
	$node->query(q{CALL world.feed('2026-10-04')});
	is($node->run('build'), 'success', 'the whole project builds');
	is(promotion_history_errors(), q{}, 'no version is lost');
};

subtest 'without the de-duplication' => sub {
	my $path = 'models/staging/stg_till_sale_lines.sql';
	my $lines = $node->query('SELECT count(*) FROM staging.stg_till_sale_lines');

	$node->load_files($path => slurp_file("$example/$path") =~ s/^where not exists.*//msr);
	like($node->run('build'), qr/basket_sent_twice_is_sold_once/, 'the build fails');
	like($node->statuses, qr/^basket_sent_twice_is_sold_once fail$/m, 'on the unit test');
	like($node->statuses, qr/^fct_sale_line skipped$/m, 'the fact is skipped');
	is($node->query('SELECT count(*) FROM staging.stg_till_sale_lines'),
		$lines, 'and the view keeps its old definition');
};

done_testing();

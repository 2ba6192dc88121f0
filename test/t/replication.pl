# A subscriber follows tables that are rebuilt, and hears nothing of staging.
use strict;
use warnings;
use Test::More;
use XformCluster;

my $publisher = XformCluster->create('wal_level = logical', 'max_wal_senders = 4');
my $subscriber = XformCluster->create('wal_retrieve_retry_interval = 100ms');

my $long = q{(select string_agg(md5(i::text), '') from generate_series(1, 500) as i)};
my $rows = qq[select id, $long as long from generate_series({{ var('from', 1) }}, 5) as id];
$publisher->load_files(
	'models/plain.sql' => "{{ config(materialized='table') }} $rows",
	'models/keyed.sql' => "{{ config(materialized='table', post_hook=["
	  . "'alter table {{ this }} add primary key (id)', 'delete from {{ this }} where id = 4']) }} $rows",
	'models/added.sql' => "{{ config(materialized='incremental') }} $rows",
	'models/p.yml' => <<'YAML');
models:
  - name: plain
    columns: [{name: id, data_tests: [{accepted_values: {values: [1, 2, 3, 4, 5]}}]}]
YAML
is($publisher->run('build'), 'success', 'the first build');

# The subscriber has xform's own tables too, so all tables can be published.
$publisher->query('CREATE PUBLICATION everything FOR ALL TABLES');
$subscriber->query('CREATE SCHEMA analytics');
$subscriber->query("CREATE TABLE analytics.$_ (id int, long text)") for qw(plain added);
$subscriber->query('CREATE TABLE analytics.keyed (id int PRIMARY KEY, long text)');
$subscriber->query(
	sprintf q{CREATE SUBSCRIPTION follower CONNECTION '%s' PUBLICATION everything},
	$publisher->connstr . ' dbname=postgres');
$subscriber->wait_for_subscription_sync($publisher, 'follower');

sub agree
{
	my ($expected, $name) = @_;
	my $summary = join ' UNION ALL ',
	  map { "SELECT count(*), min(id), min(length(long)) FROM analytics.$_" } qw(plain keyed added);

	$publisher->wait_for_catchup('follower');
	is($publisher->query($summary), $expected, "$name: the publisher");
	is($subscriber->query($summary), $expected, "$name: the subscriber");
	return;
}

is($publisher->run(q{build --vars '{from: 3}'}), 'success', 'a rebuild');
agree("3|3|16000\n2|3|16000\n8|1|16000", 'after a rebuild');

like($publisher->run(q{build -s plain --vars '{from: 0}'}), qr/not published/, 'a test fails');
agree("3|3|16000\n2|3|16000\n8|1|16000", 'after a failed test');

$publisher->load_files('models/plain.sql' => "{{ config(materialized='table') }} select long, id from ($rows) as r");
is($publisher->run(q{build --full-refresh --vars '{from: 2}'}), 'success', 'columns change places');
agree("4|2|16000\n3|2|16000\n4|2|16000", 'after that');

$publisher->load_files('models/plain.sql' => $rows);
$publisher->query('CREATE PUBLICATION one FOR TABLE analytics.plain');
like($publisher->run('build -s plain'), qr/in publication one/, 'a published table cannot become a view');

done_testing();

# A snapshot keeps its history and its guard through pg_dump, also when restored over itself.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Test::More;
use XformCluster;

my $node = XformCluster->create;
my $dump = $node->basedir . '/dump';

$node->query(q{CREATE TABLE source AS SELECT 1 AS id, 'gold' AS tier});
$node->load_files('snapshots/tiers.sql' => <<'SQL');
{% snapshot tiers %}
{{ config(unique_key='id', strategy='check', check_cols='all') }} select * from public.source
{% endsnapshot %}
SQL
is($node->run('snapshot'), 'success', 'the history is started');

$node->command_ok([ 'pg_dump', '-Fc', '-f', $dump, 'postgres' ], 'it is dumped');
$node->command_ok([ 'pg_restore', '--clean', '--exit-on-error', '-d', 'postgres', $dump ],
	'and restored over itself');
like($node->error_of('DROP TABLE analytics.tiers'), qr/it is a snapshot/, 'the guard is back');

$node->query(q{UPDATE source SET tier = 'silver'});
is($node->run('snapshot'), 'success', 'the history carries on');
is($node->error_of('DROP EXTENSION xform'), q{}, 'the restored guard goes with the extension');
is($node->query('SELECT tier FROM analytics.tiers ORDER BY dbt_valid_from'),
	"gold\nsilver", 'and both versions stay');

done_testing();

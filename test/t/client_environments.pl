# A developer, CI and production share one database through the client, and disturb nobody.
use strict;
use warnings;
use Test::More;
use XformCluster;
use XformFolder;

my $node = XformCluster->create;
$node->query(<<'SQL');
	CREATE ROLE production LOGIN;
	CREATE ROLE dana LOGIN;
	CREATE ROLE ci LOGIN IN ROLE production;
	GRANT CREATE ON DATABASE postgres TO production, dana, ci;
SQL
my ($host, $port) = ($node->host, $node->port);

sub checkout
{
	return XformFolder->create(
		'dbt_project.yml'    => "name: shop\nprofile: shop\nmodels: {+materialized: table}\n",
		'models/orders.sql'  => 'select 10 as amount',
		'models/revenue.sql' => q[select sum(amount) as total from {{ ref('orders') }}],
		'profiles.yml'       => <<"YAML");
shop:
  target: dev
  outputs:
    dev: &dev {type: postgres, host: "$host", port: $port, dbname: postgres, user: dana, schema: dana}
    ci: {<<: *dev, user: ci, schema: ci}
    prod: {<<: *dev, user: production, schema: analytics}
YAML
}

sub succeeds
{
	my ($result, $name) = @_;
	is($result->{status}, 0, $name) or diag $result->{all};
	return $result;
}

sub production
{
	return $node->query(<<'SQL');
		SET xform.project = prod;
		SELECT md5(string_agg(path || content, '' ORDER BY path)),
		       (SELECT git_commit FROM xform.projects WHERE name = 'prod'),
		       (SELECT count(*) FROM xform.runs WHERE project = 'prod'),
		       (SELECT total FROM analytics.revenue)
		  FROM xform.files;
SQL
}

my ($release, $laptop, $runner) = (checkout(), checkout(), checkout());
$release->git('init', '-q');
$release->git('add', '.');
$release->git('commit', '-qm', 'first');
my $commit = $release->git('rev-parse', 'HEAD');
my @deploy = qw(load --project prod --target prod);

succeeds($release->xform(@deploy), 'production is deployed');
is($node->run('build --project prod'), 'success', 'and builds in the server');
my $before = production();
like($before, qr/[|]$commit[|]1[|]10$/, 'with its commit recorded');

$laptop->put('models/orders.sql' => 'select 99 as amount');
succeeds($laptop->xform('build'), 'the developer builds an edit');
is($node->query('SELECT total FROM dana.revenue'), '99', 'in her own schema');
like($laptop->xform(qw(load --project prod))->{err}, qr/error: .*prod/, 'and cannot deploy');

$runner->put('models/revenue.sql' => q[select 2 * sum(amount) as total from {{ ref('orders') }}]);
succeeds($runner->xform(qw(build -t ci -s state:modified+ --defer --state prod)), 'CI builds what changed');
is( $node->query(q{SELECT total, to_regclass('ci.orders') IS NULL FROM ci.revenue}),
	'20|t', "on production's tables");

succeeds($release->xform(qw(parse -t prod --target-path saved)), 'a manifest is saved');
is( $runner->xform(qw(ls -t ci -s state:modified --state), $release->path('saved'))->{out},
	"shop.revenue\n", 'and a folder of artifacts is a state too');

$release->put('models/orders.sql' => q[select {{ var('amount') }} as amount from {{ ref('gone') }}]);
my $refusal = $release->xform(@deploy);
like("$refusal->{status} $refusal->{err}", qr{^2 .*models/orders.sql:1}s, 'a broken project is refused');
is(production(), $before, 'none of which has touched production');
is($node->query('SELECT total FROM dana.revenue'), '99', 'nor the developer');

# A working copy is not held for the length of a run.
my $gate = $node->background_psql('postgres');
$gate->query_safe('SELECT pg_advisory_lock(1)');
$laptop->put('models/held.sql' => 'select pg_advisory_xact_lock_shared(1)::text as x');
my $held = $laptop->start(qw(xform run -s held));
$node->poll_query_until('postgres', q{SELECT count(*) = 1 FROM pg_stat_activity WHERE wait_event = 'advisory'});
$laptop->put('models/orders.sql' => 'select 7 as amount');
succeeds($laptop->xform(qw(run -s orders)), 'a second command goes ahead while the first runs');

$held->{process}->signal('INT');
is($laptop->finish($held)->{status}, 2, 'Ctrl-C ends the first');
ok($node->poll_query_until('postgres', q{SELECT count(*) = 1 FROM xform.runs WHERE status = 'cancelled'}),
	'and cancels its run');
$gate->quit;

$release->put('models/orders.sql' => 'select 11 as amount');
succeeds($release->xform(@deploy), 'a change is deployed');
succeeds($release->xform(qw(build --project prod -t prod)), 'and the client can run the stored project');
like(production(), qr/[|]$commit-dirty[|]2[|]11$/, 'which says that it was not committed');

done_testing();

# The client's commands, flags, exit codes and output, and what it sends to the server.
use strict;
use warnings;
use JSON::PP;
use Test::More;
use XformCluster;
use XformFolder;

my $node = XformCluster->create;
my ($host, $port) = ($node->host, $node->port);
my $profile = <<"YAML";
shop:
  target: dev
  outputs:
    dev:
      type: postgres
      host: "{{ env_var('SHOP_HOST') }}"
      port: "{{ env_var('SHOP_PORT', $port) | as_number }}"
      password: "{{ env_var('DBT_ENV_SECRET_PASSWORD') }}"
      dbname: postgres
      schema: dev
      search_path: dev,public
    other: {type: postgres, host: "{{ env_var('NEVER_SET') }}", schema: other}
YAML
my $shop = XformFolder->create(
	'dbt_project.yml'    => "name: shop\nprofile: shop\n",
	'profiles.yml'       => $profile,
	'.env'               => "# Local\nexport SHOP_HOST=$host\nDBT_ENV_SECRET_PASSWORD='hunter2'\nTIER=\"gold\" # x\n",
	'docker-compose.yml' => "password: hunter2\n",
	'seeds/sizes.csv'    => "size,label\r\n1,\"a\\b\tc\"\r\n",
	'macros/say.sql'     => q[{% macro say(text) %}{{ print(text) }}{{ log('aside', info=true) }}{% endmacro %}],
	'models/a.sql'       => q[select 1 as id, '{{ env_var('TIER') }}' as tier],
	'models/b.sql'       => q[select id from {{ ref('a') }}],
	'models/schema.yml'  => "models: [{name: b, columns: [{name: id, data_tests: [unique]}]}]\n");

# The words are separated by spaces, or are a list.
sub check
{
	my ($words, $status, $pattern, $name) = @_;
	my $result = $shop->xform(ref $words ? @{$words} : split / /, $words);
	like("$result->{status} $result->{all}", qr/^$status .*?$pattern/s, $name);
	return $result;
}

sub output
{
	my (@words) = @_;
	return $shop->xform(@words)->{out};
}

my $built = check('build', 0, qr/ of 4 model b: success.*PASS=4 WARN=0 ERROR=0/s, 'a build shows its progress');
unlike($built->{all}, qr/\e/, 'with no colour in a pipe');
is($node->query('SELECT tier, label FROM dev.a, dev.sizes'), "gold|a\\b\tc", 'it uses the profile and .env');
is(scalar @{ decode_json($shop->get('target/run_results.json'))->{results} }, 4, 'and writes artifacts');
like($shop->get('target/compiled/shop/models/b.sql'), qr/"dev"."a"/, 'and compiled SQL');
is($node->query(q{SELECT count(*) FROM xform.stored_files WHERE content LIKE '%hunter2%'}),
	'0', 'no password is stored');

# What is sent, as the server's log has it.
$node->query('ALTER SYSTEM SET log_statement = "all"; SELECT pg_reload_conf()');
my $newest = $node->query('SELECT max(xmin::text::bigint) FROM xform.stored_files');
$shop->put('models/b.sql' => q[select id, '{{ env_var('SHOP_' ~ 'COLOUR', 'none') }}' as colour from {{ ref('a') }}]);
{
	local @ENV{qw(SHOP_COLOUR UNRELATED)} = qw(teal private_matter);
	check('run -s b', 0, 'PASS=1', 'an edit is built');
}
is($node->query("SELECT path FROM xform.stored_files WHERE xmin::text::bigint > $newest"),
	'models/b.sql', 'and is the only file written');
is($node->query('SELECT colour FROM dev.b'), 'teal', 'a variable whose name is put together is sent');
my $log = PostgreSQL::Test::Utils::slurp_file($node->logfile);
like($log, qr/"TIER": "gold"/, 'the log shows what was sent');
unlike($log, qr/hunter2|private_matter/, 'which is no secret, and nothing that was not asked for');

is(output(qw(ls -s a b --exclude-resource-type test)), "shop.a\nshop.b\n", 'ls prints selectors');
is(output(qw(list -s sizes --output path)), "seeds/sizes.csv\n", 'or paths');
is( output(qw(ls -s a --output json --output-keys name config.materialized)),
	qq[{"name": "a", "config.materialized": "view"}\n], 'or JSON');
is(output('-q', 'compile', '--inline', '{{ var("d").year }}', '--vars', 'd: 2026-07-01'),
	"2026\n", '--vars is YAML');
like(output('show', '--inline', 'select label from sizes'), qr/a.b/, 'the search_path is the profile\'s');
is(output(qw(show -s a)), "| id | tier |\n| -- | ---- |\n|  1 | gold |\n", 'show prints a table');
is_deeply(decode_json(output(qw(show -s a --output json))),
	{ node => 'a', show => [ { id => 1, tier => 'gold' } ] }, 'or JSON');
is(output('--quiet', 'run-operation', 'say', '--args', "text: it's"), "it's\n", '--quiet leaves print()');

check('docs generate', 0, 'Wrote target/index.html', 'docs generate writes the page');
is(decode_json($shop->get('target/catalog.json'))->{nodes}{'model.shop.a'}{columns}{id}{type},
	'integer', 'and the catalog');

$shop->put('models/b.sql' => "select\nnothing");
check('check', 1, 'models/b.sql:2', 'check finds a mistake');
check('run', 1, qr{error: model b: models/b.sql:2.*ERROR=1|ERROR=1.*error: model b: models/b.sql:2}s, 'a failed node exits with 1');
$shop->put('models/b.sql' => 'select 1 as id');
check('retry', 0, 'PASS=1 ', 'retry takes it up');
$shop->put('models/c.sql' => q[{{ ref('sizse') }}]);
check('build', 2, qr{models/c.sql:1.*sizes}s, 'a project that does not parse exits with 2');
$shop->put('models/c.sql' => "\n-- caf\xE9");
check('parse', 2, 'models/c.sql:2: file is not UTF-8', 'as does one that is not text');
unlink $shop->path('models/c.sql');
check('parse', 0, 'parses', 'a removed file is removed');

check('biuld', 2, 'Perhaps you meant "build"', 'a misspelt command');
check('run --selct a', 2, 'Perhaps you meant "--select"', 'a misspelt flag');
check('run -t prd', 2, q{no target "prd".*\['dev', 'other'\]}, 'an unknown target');
check('build --help', 0, '-s, --select', 'a command has help');
check('--help', 0, 'source freshness', 'and so has the program');
{
	local $ENV{DBT_TARGET} = 'other';
	check('run', 2, 'profiles.yml:12: required environment variable "NEVER_SET"', "dbt's variables count");
	check('debug --target dev', 0, 'All checks passed', 'unless the flag is given');
}
$node->query('CREATE DATABASE bare');
check([ 'run', '--dbname', $node->connstr('bare') ], 2, 'CREATE EXTENSION xform', 'a missing extension gets the fix');
unlike(check('run --dbname postgresql://u:hunter3@[', 2, 'not a valid', 'a bad URI')->{all}, qr/hunter/, 'is not shown');
$shop->put('profiles.yml' => $profile =~ s/password: .*/password: *hunter3/r);
unlike(check('debug', 1, 'profiles.yml:8', 'a bad profile')->{all}, qr/hunter/, 'is not quoted');
$shop->put('profiles.yml' => $profile);

$node->query(output('pack', '--project', "o'shop"));
check([ 'export', 'copy', '--project', "o'shop" ], 0, 'Wrote the 6 files', 'pack and export');
is($shop->get('copy/seeds/sizes.csv'), $shop->get('seeds/sizes.csv'), 'give back the same bytes');
check('export models', 2, 'is not empty', 'and overwrite nothing');

$shop->put('dbt_project.yml' => "name: shop\nclean-targets: [target, ./models/]\n");
check('clean', 2, 'will not remove "./models/"', 'clean spares the models');
$shop->put('dbt_project.yml' => "name: shop\n");
check('clean', 0, 'Removed target', 'and removes the artifacts');
ok(!-e $shop->path('target'), 'which are gone');

local @ENV{qw(PGHOST PGPORT PGDATABASE)} = ($host, $port, 'postgres');
check('init fresh', 0, 'Created', 'init starts a project');
check('build --project-dir fresh --profiles-dir fresh', 0, 'PASS=4', "that builds with libpq's variables");

my $saved = XformFolder->create(
	'my shop/DBT_Project.YML' => "\xEF\xBB\xBFname: saved\r\nprofile: saved\r\n",
	'my shop/profiles.yaml' => 'saved: {target: t, outputs: {t: {type: postgres, schema: saved}}}',
	'my shop/packages.YML' => "packages:\n  - local: lib\n",
	'my shop/lib/dbt_project.yaml' => 'name: lib',
	'my shop/lib/models/word.SQL' => q[select '{{ env_var('WORD') }}' as word],
	'.env' => "WORD=one\rOTHER=two\r");
my @there = ('--project-dir', 'my shop');
is($saved->xform($_, @there)->{status}, 0, "$_ finds files in other spellings") for qw(deps build);
is($node->query('SELECT word FROM saved.word'), 'one', 'and reads any line ends');
$saved->put('my shop/packages.YML' => "packages:\n  - loca: lib\n");
like($saved->xform('deps', @there)->{err}, qr/packages.YML:2: a package must/, 'a mistake has its line');

done_testing();

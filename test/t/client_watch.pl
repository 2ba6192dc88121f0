# xform watch: alerts reach the terminal and a webhook, whoever was down meanwhile.
use strict;
use warnings;
use JSON::PP;
use Test::More;
use LoopbackServer;
use XformCluster;
use XformFolder;

my $web = XformFolder->create(hook => q{});
my $server = LoopbackServer->serve($web);
my $node = XformCluster->create;
my $home = XformFolder->create;
local $ENV{no_proxy} = '127.0.0.1';
local $ENV{XDG_STATE_HOME} = $home->path;
my @watch = ('watch', '--dbname', $node->connstr('postgres'), '--webhook', $server->url('hook'));

sub build_with
{
	my ($sql) = @_;
	$node->load_files('models/a.sql' => "{{ config(materialized='table') }} $sql");
	$node->run('build');
	return;
}

sub posts
{
	return map { decode_json($_)->{text} } split /\n/, $web->get('hook');
}

sub await
{
	my ($watcher, $pattern) = @_;
	$watcher->{process}->pump until $watcher->{out} =~ $pattern;
	$watcher->{out} = q{};
	return;
}

build_with('select 1 / 0 as n');
build_with('select 1 as n');
build_with(q{select '<!channel>'::int as n});
my $watcher = $home->start('xform', @watch);
await($watcher, qr/run_failed build/);
is(scalar posts(), 1, 'a new watcher tells what is open, and not what is over');
like((posts())[0], qr/^run_failed build \(default, default\): /, "in Slack's format");
unlike((posts())[0], qr/</, 'with no markup');

build_with('select 1 as n');
await($watcher, qr/recovered: run_failed/);
$node->restart;
build_with('select 1 / 0 as n');
await($watcher, qr/\d run_failed build/);
is(scalar posts(), 3, 'it tells alerts as they happen, and outlives a restart of the server');
$watcher->{process}->kill_kill;

build_with('select 1 as n');
build_with('select 1 / 0 as n');
build_with('select 1 as n');
unlink $web->path('hook');
my $result = $home->xform(@watch, '--once');
like("$result->{status} $result->{err}", qr/^2 .*HTTP status 404/, 'a webhook that is down is an error');
unlike($result->{all}, qr/127[.]0/, 'that does not show its URL');

$web->put(hook => q{});
is($home->xform(@watch, '--once')->{status}, 0, 'once it is back');
is_deeply(
	[ map { /^(\w+)/ } posts() ],
	[qw(recovered run_failed recovered)],
	'it gets all that happened meanwhile, in order');
is($home->xform(@watch, '--once')->{out}, q{}, 'and only once');

done_testing();

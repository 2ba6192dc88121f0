# xform deps, against a local repository and a hub on the loopback interface.
use strict;
use warnings;
use Archive::Tar;
use JSON::PP;
use Test::More;
use LoopbackServer;
use XformFolder;

my $web = XformFolder->create;
my $server = LoopbackServer->serve($web);
local $ENV{DBT_PACKAGE_HUB_URL} = $server->url(q{});
local $ENV{no_proxy} = '127.0.0.1';

# Each entry is the arguments of add_data().
sub publish_archive
{
	my ($name, @entries) = @_;
	my $archive = Archive::Tar->new;

	$archive->add_data(@{$_}) for @entries;
	$archive->write($web->path($name), COMPRESS_GZIP);
	return $server->url($name);
}

sub publish_on_hub
{
	my ($name, %versions) = @_;
	for my $version (keys %versions)
	{
		my $url = publish_archive("$name-$version.tgz",
			[ "top/dbt_project.yml", "name: $name\nversion: $version\n" ]);
		$versions{$version} =
		  { name => $name, packages => [], downloads => { tarball => $url }, %{ $versions{$version} } };
	}
	$web->put("api/v1/acme/$name.json" => encode_json({ name => $name, versions => \%versions }));
	return;
}

my %tools = (
	'1.2.0'     => {},
	'1.9.0'     => {},
	'1.10.0'    => { require_dbt_version => [ '>=1.3.0', '<2.0.0' ] },
	'1.11.0'    => { require_dbt_version => '>=9.0.0' },
	'1.12.0-b1' => {},
	'2.0.0'     => {});
publish_on_hub('tools', %tools);
publish_on_hub('dates', '0.5.0' => { packages => [ { package => 'acme/tools', version => '<1.10.0' } ] });

my $shop = XformFolder->create('dbt_project.yml' => "name: shop\n", 'models/a.sql' => 'select 1');

sub deps
{
	my ($packages, @flags) = @_;
	$shop->put('packages.yml' => "packages:\n$packages");
	return $shop->xform('deps', @flags);
}

sub installed_tools
{
	return ($shop->get('dbt_packages/tools/dbt_project.yml') // q{}) =~ /version: (.*)/ ? $1 : 'none';
}

sub refused
{
	my ($packages, $message, $name) = @_;
	my $result = deps($packages);
	like("$result->{status} $result->{err}", qr/^2 .*\Q$message\E/s, $name);
	return $result;
}

my $range = qq{  - package: acme/tools\n    version: [">=1.0.0", "<2.0.0"]\n};
is(deps($range)->{status}, 0, 'deps succeeds');
is(installed_tools(), '1.10.0', 'it takes the newest release in range that suits this dbt');
is( $shop->get('package-lock.yml'),
	"packages:\n  - name: tools\n    package: acme/tools\n    version: 1.10.0\n"
	  . "sha1_hash: 10e9024ad59f10075eedabafce8d7ca4eb872bbf\n",
	'the lock file has the hash that dbt computes');

publish_on_hub('tools', %tools, '1.10.1' => {});
deps($range);
is(installed_tools(), '1.10.0', 'the lock file holds the version');
deps($range, '--upgrade');
is(installed_tools(), '1.10.1', 'until an upgrade');
deps("$range    install_prerelease: true\n");
is(installed_tools(), '1.12.0-b1', 'a prerelease is taken when asked for');
deps("$range  - {package: acme/dates, version: 0.5.0}\n");
is(installed_tools(), '1.9.0', "a package's own bounds count too");

refused("  - {package: acme/tools, version: 3.0.0}\n",
	'packages.yml:2: no version of package acme/tools is 3.0.0', 'a range that nothing meets');
refused("  - {package: acme/nothing, version: 1.0.0}\n", 'the hub has no package', 'an unknown name');
refused("  - {package: acme/tools, version: latest}\n", '"latest" is not a version', 'a bad bound');
refused("  - {git: anywhere, revison: v1}\n", 'Perhaps you meant "revision"', 'a misspelt key');
is(installed_tools(), '1.9.0', 'a failure leaves the installed packages');

my $repository = XformFolder->create('kit/dbt_project.yml' => "name: kit\n", 'kit/macros/a.sql' => 'one');
$repository->git('init', '-q');
$repository->git('add', '.');
$repository->git('commit', '-qm', 'one');
$repository->git('tag', 'v1');
my $commit = $repository->git('rev-parse', 'HEAD');
$repository->put('kit/macros/a.sql' => 'two');
$repository->git('commit', '-qam', 'two');

my $from_git = sprintf "  - {git: '%s', subdirectory: kit, revision: %%s}\n", $repository->path;
deps(sprintf $from_git, 'v1');
like($shop->get('package-lock.yml'), qr/revision: '?$commit/, 'a tag is locked as its commit');
deps(sprintf $from_git, 'v1');
is($shop->get('dbt_packages/kit/macros/a.sql'), 'one', 'and installed from the lock');
is(installed_tools(), 'none', 'what is no longer listed is removed');
refused(sprintf($from_git, 'v9'), 'could not fetch revision "v9"', 'an unknown revision');

deps(sprintf "  - local: %s\n", $repository->path('kit'));
is(readlink $shop->path('dbt_packages/kit'), $repository->path('kit'), 'a local package is a link');
$shop->xform('deps', '--add-package', 'acme/tools@1.2.0');
is(installed_tools(), '1.2.0', '--add-package installs it');
like($shop->get('packages.yml'), qr{local: .*package: acme/tools}s, 'and lists it');
is($repository->get('kit/macros/a.sql'), 'two', 'replacing a link leaves what it led to');

my $settings = [ 'top/dbt_project.yml', "name: bundle\n" ];
my $link = [ 'top/macros', q{}, { type => Archive::Tar::SYMLINK, linkname => $repository->path } ];
publish_archive('t0ken.tgz', $settings, $link, [ 'top/macros/b.sql', 'inside' ]);
{
	local $ENV{DBT_ENV_SECRET_TOKEN} = 't0ken';
	my $url = $server->url(q{{{ env_var('DBT_ENV_SECRET_TOKEN') }}.tgz});
	my $result = deps(qq{  - {tarball: "$url", name: bundle}\n});
	is($shop->get('dbt_packages/bundle/macros/b.sql'), 'inside', 'a tarball is unpacked');
	ok(!-e $repository->path('b.sql'), 'with no link to write through');
	unlike($result->{all} . $shop->get('package-lock.yml'), qr/t0ken/, 'and its token is not shown');
}
my $outside = publish_archive('outside.tgz', $settings, [ 'top/../../stray.sql', 'x' ]);
refused("  - {tarball: '$outside', name: bundle}\n", 'outside its own folder', 'a path that leaves');
refused(sprintf("  - {tarball: '%s', name: ../models}\n", $server->url('t0ken.tgz')),
	'needs a "name" of letters', 'a name that is a path');

$shop->put('dbt_project.yml' => "name: shop\npackages-install-path: models\n");
refused($range, 'will not remove "models"', 'an install path that holds models');
is($shop->get('models/a.sql'), 'select 1', 'which are kept');
is_deeply([ glob $shop->path('.xform*') ], [], 'no temporary folder is left');

done_testing();

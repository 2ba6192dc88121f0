# Projects, history and snapshots survive pg_upgrade.
#
# XFORM_OLD_BINDIR has the programs of an older PostgreSQL with xform; test/on-postgres sets it.
use strict;
use warnings;
use File::Basename qw(dirname);
use LivedIn;
use PostgreSQL::Test::Utils;
use Test::More;
use XformCluster;

my $old_programs = $ENV{XFORM_OLD_BINDIR} or plan skip_all => 'XFORM_OLD_BINDIR is not set';
my $old = XformCluster->new('old', install_path => dirname($old_programs))->initialize;
my $new = XformCluster->new('new')->initialize;

$old->start;
$old->query('CREATE EXTENSION xform');
LivedIn::fill($old);

# 15.20 marks columns with an option that the minor releases from before it, such as 18.6, refuse.
$old->query(q{UPDATE pg_attribute SET attoptions = NULL WHERE attrelid >= 16384 AND attoptions[1] ^@ 'pg_attver='});
$old->stop;

my $upgraded = run_log(
	[
		'pg_upgrade', '--no-sync', '--old-bindir' => $old_programs, '--socketdir' => $new->host,
		'--old-datadir' => $old->data_dir, '--old-port' => $old->port,
		'--new-datadir' => $new->data_dir, '--new-port' => $new->port
	]);
ok($upgraded, 'pg_upgrade from ' . $old->pg_version . ' to ' . $new->pg_version)
  or diag grep { /error:/ } map { split /^/, slurp_file($_) } glob $new->data_dir . '/pg_upgrade_output.d/*/log/*.log';
$new->start;
$new->command_like([ 'pg_dump', '-U', 'analyst', 'postgres' ],
	qr/^default\tmodels\/Tiers[.]sql/m, q{the database's ordinary owner can still dump it});
LivedIn::check($new, 'the upgraded database');

done_testing();

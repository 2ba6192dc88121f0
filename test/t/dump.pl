# Projects, history and snapshots survive each way of dumping and restoring.
use strict;
use warnings;
use LivedIn;
use PostgreSQL::Test::Utils;
use Test::More;
use XformCluster;

my $node = XformCluster->create;
my $dump;

LivedIn::fill($node);
$node->query(
	q{CREATE ROLE rival; CREATE ROLE leaver; GRANT CREATE ON DATABASE postgres TO rival;
	  INSERT INTO xform.projects (name, owner) VALUES ('orphan', 'leaver');
	  DROP ROLE leaver;
	  SET ROLE rival; SET xform.project = secret_project;
	  INSERT INTO xform.files VALUES ('tests/secret_test.sql', 'select 1 as secret_column');
	  INSERT INTO xform.targets (env) VALUES ('{"TOKEN": "secret_token"}');
	  SELECT xform_schedule('secret_schedule', '0 0 1 1 *', 'test');
	  SELECT xform_test(on_failure => 'return')});

# Here other roles have the OIDs that the owners had.
my $copy = XformCluster->create;
$copy->query('CREATE ROLE stranger; CREATE ROLE leaver; CREATE ROLE rival; CREATE ROLE analyst');

sub make_dump
{
	my (@options) = @_;

	$dump = PostgreSQL::Test::Utils::tempdir() . '/dump';
	$node->command_ok([ 'pg_dump', @options, '-f', $dump, 'postgres' ], "pg_dump @options");
	return;
}

sub empty_the_copy
{
	$copy->safe_psql('template1', 'DROP DATABASE postgres WITH (FORCE); CREATE DATABASE postgres OWNER analyst');
	return;
}

sub restore
{
	my (@options) = @_;

	$copy->command_ok([ 'pg_restore', '--exit-on-error', @options, '-d', 'postgres', $dump ], "pg_restore @options");
	return;
}

# Returns the warnings and errors.
sub replay
{
	my (undef, undef, $messages) = $copy->psql('postgres', slurp_file($dump), on_error_stop => 0);
	return $messages;
}

my $projects = q{SELECT string_agg(name || ':' || coalesce(owner::text, ''), ' ' ORDER BY name) FROM xform.projects};
my $all_projects = 'default:analyst orphan: secret_project:rival';

empty_the_copy();
make_dump('--clean', '--if-exists');
is(replay(), q{}, 'is restored without a warning');
LivedIn::check($copy, 'a plain dump');
is($copy->query($projects), $all_projects, q{has every project, and a dropped role's goes to no namesake});
like(replay(), qr/cannot drop schema xform_builds/, 'a build that was kept since then stays behind');
LivedIn::check($copy, 'the same, restored over a later state');

empty_the_copy();
make_dump('-Fd', '-j2');
restore('-j2');
restore('--clean', '-j2');
LivedIn::check($copy, 'a parallel dump, restored over itself');
is($copy->error_of('DROP EXTENSION xform; DROP TABLE mart.history'), q{}, 'the guard goes with the extension');

empty_the_copy();
make_dump('-Fc', '--column-inserts');
restore('--single-transaction');
LivedIn::check($copy, 'a dump of INSERT statements');

empty_the_copy();
make_dump('-Fc', '--exclude-table=mart.added');
restore();
is($copy->run('build'), 'success', 'a table that is left out does not cost xform the others');

empty_the_copy();
make_dump('-U', 'analyst');
unlike(slurp_file($dump), qr/secret|orphan/, q{the database's ordinary owner dumps nothing of other projects});
like(replay(), qr/WARNING:  this dump lacks 2 of the database's xform projects/, 'and the restore says so');
LivedIn::check($copy, 'its own project');

$node->query('CREATE ROLE backup LOGIN IN ROLE pg_read_all_data');
empty_the_copy();
make_dump('-U', 'backup', '-Fd', '-j2');
restore();
is($copy->query($projects), $all_projects, 'a role that reads all data dumps every project');

$node->query('ALTER ROLE rival RENAME TO stranger');
empty_the_copy();
make_dump('-Fc');
restore();
like($copy->query($projects), qr/secret_project:stranger/, 'an owner is dumped under its latest name');

done_testing();

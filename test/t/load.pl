# Projects come in from a folder.
use strict;
use warnings;
use File::Basename;
use File::Path qw(make_path);
use PostgreSQL::Test::Utils;
use Test::More;
use XformCluster;

my $node = XformCluster->create;
my $folder = PostgreSQL::Test::Utils::tempdir();
$folder = File::Spec->rel2abs($folder);

sub write_files
{
	my (%files) = @_;
	for my $path (keys %files)
	{
		make_path(dirname("$folder/$path"));
		append_to_file("$folder/$path", $files{$path});
	}
	return;
}

my $paths = 'SELECT string_agg(path, chr(32) ORDER BY path) FROM xform.files';

like($node->error_of("SELECT xform_load('$folder')"), qr/holds no files/, 'an empty folder');
like($node->error_of("SELECT xform_load('$folder/x')"), qr/could not open directory/, 'a missing one');

write_files(
	'dbt_project.yml' => 'name: shop',
	'models/target/Orders.SQL' => qq[{{ config(materialized='table') }}\r\nselect 'a "b"' as note\r\n],
	'models/old.sql' => 'select 1',
	'target/compiled.sql' => 'select 1',
	'.git/config.yml' => q{},
	'logo.png' => "\x89PNG",
	'profiles.yml' => 'password: secret',
	'.env' => 'PASSWORD=secret');
symlink $folder, "$folder/models/loop";
is($node->query("SELECT xform_load('$folder')"), '3', 'a folder is loaded');
is( $node->query($paths),
	'dbt_project.yml models/old.sql models/target/Orders.SQL',
	'without credentials, output or other files');

unlink "$folder/models/old.sql";
$node->query("SELECT xform_load('$folder')");
is($node->query($paths), 'dbt_project.yml models/target/Orders.SQL', 'loading again replaces it');

write_files('seeds/cities.csv' => "name\nLeeds\nZ\xfcrich\n");
like(
	$node->error_of("SELECT xform_load('$folder')"),
	qr{seeds/cities.csv:3: file is not UTF-8 text},
	'other encodings are refused');
is($node->query($paths), 'dbt_project.yml models/target/Orders.SQL', 'and nothing changes');
unlink "$folder/seeds/cities.csv";

# The manual's recipe, as it stands there.
my ($recipe) = slurp_file('docs/loading.md') =~ /^```sh\n(find .*?)^```/ms;
$node->query('DELETE FROM xform.files');
$node->command_ok([ 'sh', '-c', "cd '$folder' && export PGDATABASE=postgres && $recipe" ],
	'the recipe for psql runs');
is($node->query($paths), 'dbt_project.yml models/target/Orders.SQL', 'and loads the same files');

$node->query(q{CREATE DATABASE latin TEMPLATE template0 ENCODING LATIN1});
my (undef, undef, $refusal) = $node->psql('latin', 'CREATE EXTENSION xform');
like($refusal, qr/does not support the database encoding LATIN1/, 'a database must be UTF-8');

done_testing();

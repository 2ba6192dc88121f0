# Projects come in from a folder, and survive pg_dump.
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

$node->query(
	q{CREATE ROLE analyst; GRANT CREATE ON DATABASE postgres TO analyst;
	  UPDATE xform.projects SET owner = 'analyst';
	  INSERT INTO xform.targets (name, schema) VALUES ('prod', 'gold')});
is($node->run('build'), 'success', 'it builds');

my $dump = "$folder/dump.sql";
$node->command_ok([ 'pg_dump', '--clean', '--if-exists', '-f', $dump, 'postgres' ], 'pg_dump');

# Here another role has the OID that the owner had.
my $copy = XformCluster->create;
$copy->query('CREATE ROLE stranger; CREATE ROLE analyst; GRANT CREATE ON DATABASE postgres TO analyst');
$copy->command_ok([ 'psql', '-Xq', '-v', 'ON_ERROR_STOP=1', '-f', $dump, 'postgres' ], 'restore');
is($copy->query('SELECT name, owner FROM xform.projects'), 'default|analyst', 'the owner is kept');
is($copy->run('build --full-refresh'), 'success', 'the table is still known to be built by xform');
is($copy->query('SELECT run_id, status FROM xform.runs ORDER BY 1'),
	"1|success\n2|success", 'the history goes on');
is($copy->query('SELECT note FROM gold."Orders"'), 'a "b"', 'in the same target');
is($copy->query('SELECT count(*) FROM xform_code(1)'), '2', q{and the first run's code is there});

$copy->command_ok([ 'pg_dump', '-Fd', '-j2', '-f', "$folder/parallel", 'postgres' ], 'a parallel dump');
$copy->command_ok([ 'pg_restore', '--clean', '--exit-on-error', '-j2', '-d', 'postgres', "$folder/parallel" ],
	'restored over the database that it came from');
is($copy->run('build') . $copy->query('SELECT count(*) FROM xform.runs'), 'success3', 'which goes on as before');

$copy->query('ALTER ROLE analyst LOGIN; ALTER DATABASE postgres OWNER TO analyst');
$copy->command_like([ 'pg_dump', '-U', 'analyst', '--exclude-table-data=xform.*', 'postgres' ],
	qr/^COPY gold."Orders"/m, q{the database's ordinary owner can dump it});

$node->query(q{CREATE DATABASE latin TEMPLATE template0 ENCODING LATIN1});
my (undef, undef, $refusal) = $node->psql('latin', 'CREATE EXTENSION xform');
like($refusal, qr/does not support the database encoding LATIN1/, 'a database must be UTF-8');

done_testing();

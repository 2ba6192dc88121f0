# A PostgreSQL::Test::Cluster with xform installed in the database "postgres".
#
#   my $node = XformCluster->create('max_worker_processes = 4');
#   $node->load_files('models/a.sql' => 'select 1 as id');
#   is($node->run('build -s a'), 'success');
#   is($node->query('SELECT * FROM analytics.a'), '1');
package XformCluster;

use strict;
use warnings;
use parent 'PostgreSQL::Test::Cluster';
use File::Find;
use File::Spec;
use PostgreSQL::Test::Utils qw(slurp_file);

my $cluster_count = 0;

# Starts a new cluster; the arguments are lines of postgresql.conf.
sub create
{
	my ($class, @settings) = @_;
	my $self = $class->new('node' . ++$cluster_count)->initialize(@settings);

	$self->start;
	$self->query('CREATE EXTENSION xform');
	return $self;
}

sub initialize
{
	my ($self, @settings) = @_;

	$self->init(extra => [ '--encoding=UTF8', '--locale=C', '--data-checksums' ]);
	$self->append_conf('postgresql.conf', $_)
	  for 'timezone = UTC', 'log_statement = none', 'shared_buffers = 64MB', @settings;
	return $self;
}

# pg_ctl's own restart would go round the script through which test/sanitize starts the server.
sub restart
{
	my ($self) = @_;

	$self->stop;
	return $self->start;
}

# The rows as psql -At prints them.  Dies if a statement fails.
sub query
{
	my ($self, $sql) = @_;
	return $self->safe_psql('postgres', $sql);
}

# Returns a session that has run any setup and been sent the SQL.  An error does not end it.
sub start_query
{
	my ($self, $sql, @setup) = @_;
	my $session = $self->background_psql('postgres', on_error_stop => 0);

	$session->query_until(qr/started/, "@setup\n\\echo started\n$sql;\n");
	return $session;
}

# What psql prints on failing, or the empty string if the statements succeed.
sub error_of
{
	my ($self, $sql) = @_;
	my ($status, undef, $messages) = $self->psql('postgres', $sql);
	return $status ? $messages : q{};
}

sub copy_field
{
	my ($text) = @_;
	my %escapes = ("\\" => '\\\\', "\n" => '\n', "\r" => '\r', "\t" => '\t');
	return $text =~ s/([\\\n\r\t])/$escapes{$1}/gr;
}

# Adds or replaces files of the current project, given as path => content.
sub load_files
{
	my ($self, %files) = @_;
	my $rows = join q{}, map { copy_field($_) . "\t" . copy_field($files{$_}) . "\n" } keys %files;

	$self->query("COPY xform.files (path, content) FROM STDIN;\n$rows\\.\n");
	return;
}

# Adds every file under a folder, whose path is from the root of the repository.
sub load_folder
{
	my ($self, $folder) = @_;
	my %files;
	my $read = sub { $files{ File::Spec->abs2rel($_, $folder) } = slurp_file($_) if -f };

	find({ wanted => $read, no_chdir => 1 }, $folder);
	$self->load_files(%files);
	return;
}

# Runs a dbt command line, and returns 'success' or else the error.
sub run
{
	my ($self, $command) = @_;
	return $self->error_of("SELECT xform_execute(\$command\$$command\$command\$)") || 'success';
}

# The latest run's results, a line of "name status" for each node, sorted.
sub statuses
{
	my ($self) = @_;
	return $self->query(q{SELECT name || ' ' || status FROM xform.last_results ORDER BY 1});
}

1;

# A temporary folder in which to run the client.
#
#   my $shop = XformFolder->create('dbt_project.yml' => "name: shop\n");
#   my $result = $shop->xform('build', '-s', 'orders');    # status, out, err and all
package XformFolder;

use strict;
use warnings;
use autodie qw(chdir open close);
use Cwd qw(abs_path);
use File::Basename qw(dirname);
use File::Path qw(make_path);
use IPC::Run;
use PostgreSQL::Test::Utils;

sub create
{
	my ($class, %files) = @_;
	my $self = bless { root => abs_path(PostgreSQL::Test::Utils::tempdir()) }, $class;

	$self->put(%files);
	return $self;
}

sub path
{
	my ($self, @names) = @_;
	return join '/', $self->{root}, @names;
}

sub put
{
	my ($self, %files) = @_;
	for my $name (keys %files)
	{
		make_path(dirname($self->path($name)));
		open my $file, '>', $self->path($name);
		print {$file} $files{$name};
		close $file;
	}
	return;
}

sub get
{
	my ($self, $name) = @_;
	return -f $self->path($name) ? slurp_file($self->path($name)) : undef;
}

# Starts a program here.  The result's "process" is IPC::Run's, and its output gathers in the result.
sub start
{
	my ($self, @command) = @_;
	my $result = { out => q{}, err => q{} };

	# A shell has its background jobs ignore Ctrl-C, and the program would inherit that.
	local $SIG{INT} = 'DEFAULT';
	$result->{process} = IPC::Run::start(
		\@command, \undef, \$result->{out}, \$result->{err},
		init => sub { chdir $self->{root} },
		IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default));
	return $result;
}

sub finish
{
	my ($self, $result) = @_;
	$result->{process}->finish;
	$result->{status} = $result->{process}->result(0) // -1;
	$result->{all} = $result->{out} . $result->{err};
	return $result;
}

sub xform
{
	my ($self, @words) = @_;
	return $self->finish($self->start('xform', @words));
}

# Dies on failure, and returns the first line of output.
sub git
{
	my ($self, @words) = @_;
	my @identity = ('-c', 'user.name=test', '-c', 'user.email=test@example.invalid');
	my $result = $self->finish($self->start('git', @identity, @words));

	die "git @words: $result->{all}\n" if $result->{status};
	return $result->{out} =~ s/\n.*//sr;
}

1;

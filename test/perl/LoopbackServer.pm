# An HTTP server on 127.0.0.1 that stands in for the package hub and for a webhook.
#
# It serves the files of an XformFolder.  A POST is appended to the file at its path, as one line,
# if that file exists.  Anything else is not found.
package LoopbackServer;

use strict;
use warnings;
use autodie qw(fork);
use IO::Socket::INET;
use POSIX ();

sub answer
{
	my ($client, $folder) = @_;
	my ($method, $name) = (<$client> // q{}) =~ m{^(\w+) /(\S*)} or return;
	my ($length, $posted) = (0, q{});

	while (my $header = <$client>)
	{
		last if $header eq "\r\n";
		$length = $1 if $header =~ /^content-length: (\d+)/i;
	}
	read $client, $posted, $length;

	my $body = $name =~ /[.][.]/ ? undef : $folder->get($name);
	$folder->put($name => "$body$posted\n") if defined $body && $method eq 'POST';
	printf {$client} "HTTP/1.0 %s\r\nContent-Length: %d\r\n\r\n%s",
	  defined $body ? '200 OK' : '404 Not Found', length($body // q{}), $body // q{};
	return;
}

sub serve
{
	my ($class, $folder) = @_;
	my $listener = IO::Socket::INET->new(LocalAddr => '127.0.0.1', Listen => 5)
	  or die "could not listen: $!\n";
	my $pid = fork;

	if ($pid == 0)
	{
		local $SIG{TERM} = sub { POSIX::_exit(0) };
		while (my $client = $listener->accept)
		{
			answer($client, $folder);
		}
		POSIX::_exit(1);
	}
	return bless { pid => $pid, port => $listener->sockport }, $class;
}

sub url
{
	my ($self, $name) = @_;
	return "http://127.0.0.1:$self->{port}/$name";
}

sub DESTROY
{
	my ($self) = @_;
	kill 'TERM', $self->{pid};
	return;
}

1;

# Headless Chromium, driven through its DevTools protocol over a pair of pipes.
package Browser;

use strict;
use warnings;
use Carp qw(croak);
use File::Spec;
use IPC::Run ();
use JSON::PP qw(decode_json encode_json);
use PostgreSQL::Test::Utils ();

my %key_codes = (Tab => 9, Enter => 13, ArrowRight => 39, ArrowDown => 40);

sub new
{
	my ($class) = @_;
	my $self = bless { input => q{}, output => q{}, last_id => 0, events => [] }, $class;

	# The sandbox needs privileges that containers lack.  No host name resolves, so nothing leaves.
	my @command = (
		$ENV{CHROMIUM} // 'chromium',
		qw(--headless --no-sandbox --disable-gpu --disable-dev-shm-usage --remote-debugging-pipe),
		qw(--disable-background-networking --no-proxy-server),
		'--host-resolver-rules=MAP * ~NOTFOUND',
		'--user-data-dir=' . File::Spec->rel2abs(PostgreSQL::Test::Utils::tempdir()));

	local @ENV{qw(DBUS_SYSTEM_BUS_ADDRESS DBUS_SESSION_BUS_ADDRESS)} = ('disabled:') x 2;
	$self->{timer} = IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default);
	$self->{process} =
	  IPC::Run::start(\@command, '3<', \$self->{input}, '4>', \$self->{output}, $self->{timer});

	my $tab = $self->call('Target.createTarget', url => 'about:blank')->{targetId};
	$self->{session} =
	  $self->call('Target.attachToTarget', targetId => $tab, flatten => \1)->{sessionId};
	$self->call("$_.enable") for qw(Log Network Page Runtime);
	$self->call(
		'Emulation.setDeviceMetricsOverride',
		width => 1440,
		height => 900,
		deviceScaleFactor => 1,
		mobile => \0);
	return $self;
}

sub receive
{
	my ($self) = @_;

	$self->{process}->pump while index($self->{output}, "\0") < 0;
	(my $text, $self->{output}) = split /\0/, $self->{output}, 2;
	my $message = decode_json($text);
	push @{ $self->{events} }, $message if $message->{method};
	return $message;
}

sub call
{
	my ($self, $method, %parameters) = @_;
	my $id = ++$self->{last_id};
	my @session = $self->{session} ? (sessionId => $self->{session}) : ();
	my $reply;

	$self->{timer}->start;
	$self->{input} .=
	  encode_json({ id => $id, method => $method, params => \%parameters, @session }) . "\0";
	do { $reply = $self->receive } while ($reply->{id} // 0) != $id;
	return $reply->{result} // croak "$method: $reply->{error}{message}";
}

sub events
{
	my ($self, $method) = @_;
	return map { $_->{params} } grep { $_->{method} eq $method } @{ $self->{events} };
}

sub open_file
{
	my ($self, $path) = @_;

	$self->{events} = [];
	$self->call('Page.navigate', url => 'file://' . File::Spec->rel2abs($path));
	$self->receive while !$self->events('Page.loadEventFired');
	return;
}

# The value of a JavaScript expression, once the page has drawn the effects of earlier input.
sub evaluate
{
	my ($self, $expression) = @_;
	my $frame = 'await new Promise(requestAnimationFrame);';
	my $reply = $self->call(
		'Runtime.evaluate',
		expression => "(async () => { $frame $frame return $expression; })()",
		awaitPromise => \1,
		returnByValue => \1);

	croak $reply->{result}{description} if $reply->{exceptionDetails};
	return $reply->{result}{value};
}

# The text, or another property, of each element that a CSS selector finds.
sub texts
{
	my ($self, $selector, $property) = @_;
	$property //= 'textContent';
	return @{ $self->evaluate("[...document.querySelectorAll(`$selector`)].map(e => e.$property)") };
}

sub mouse
{
	my ($self, $type, $x, $y, %more) = @_;
	$self->call('Input.dispatchMouseEvent', type => "mouse$type", x => $x, y => $y, %more);
	return;
}

sub middle_of
{
	my ($self, $selector) = @_;

	$self->evaluate("document.querySelector(`$selector`).scrollIntoView({block: 'nearest'})");
	my ($box) = $self->texts($selector, 'getBoundingClientRect().toJSON()');
	return ($box->{x} + $box->{width} / 2, $box->{y} + $box->{height} / 2);
}

sub drag
{
	my ($self, $selector, $dx, $dy) = @_;
	my ($x, $y) = $self->middle_of($selector);

	$self->mouse('Pressed', $x, $y, button => 'left', clickCount => 1);
	$self->mouse('Moved', $x + $dx, $y + $dy, button => 'left', buttons => 1);
	$self->mouse('Released', $x + $dx, $y + $dy, button => 'left', clickCount => 1);
	return;
}

sub click
{
	my ($self, $selector) = @_;
	return $self->drag($selector, 0, 0);
}

# Each key is a character, or a name such as Enter.
sub press
{
	my ($self, @keys) = @_;

	for my $key (@keys)
	{
		my @key = $key_codes{$key} ? (windowsVirtualKeyCode => $key_codes{$key}) : (text => $key);
		$self->call('Input.dispatchKeyEvent', type => $_, key => $key, @key) for qw(keyDown keyUp);
	}
	return;
}

# Uncaught exceptions and what the browser refused, since the file was opened.
sub errors
{
	my ($self) = @_;
	return (
		(map { $_->{exceptionDetails}{exception}{description} }
			  $self->events('Runtime.exceptionThrown')),
		(map { $_->{entry}{text} } grep { $_->{entry}{level} eq 'error' }
			  $self->events('Log.entryAdded')));
}

sub quit
{
	my ($self) = @_;

	delete $self->{session};
	$self->call('Browser.close');
	$self->{process}->kill_kill;
	return;
}

1;

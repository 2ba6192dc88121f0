# The page of xform_docs(), used with mouse and keyboard in a real browser.
use strict;
use warnings;
use Browser;
use PostgreSQL::Test::Utils;
use Test::More;
use XformCluster;

my $node = XformCluster->create;
my $browser = Browser->new;
my $folder = PostgreSQL::Test::Utils::tempdir;
my $page_count = 0;

sub open_docs
{
	my ($arguments) = @_;
	my $path = "$folder/" . ++$page_count . '.html';

	append_to_file($path, $node->query("SELECT xform_docs($arguments)"));
	$browser->open_file($path);
	return;
}

sub go_to
{
	my ($address) = @_;
	return $browser->evaluate("location.hash = '$address'");
}

sub shown
{
	my ($selector) = @_;
	return join ', ', $browser->texts($selector, 'textContent.trim()');
}

sub boxes
{
	return join ' ', sort $browser->texts('.box text:not(.caption)');
}

sub camera
{
	return ($browser->texts('.graph svg > g', 'getAttribute("transform")'))[0] =~ /(-?[\d.]+)/g;
}

$node->query(
	q{CREATE SCHEMA raw; CREATE TABLE raw.sales AS
	  SELECT id, 250 AS cents, now() - interval '3 days' AS loaded_at FROM generate_series(1, 4) id});
$node->load_files(
	'dbt_project.yml' => 'name: shop',
	'models/overview.md' => '{% docs __overview__ %}The **shop** warehouse.{% enddocs %}',
	'models/orders.sql' => q[select id, cents / 100.0 as pounds from {{ source('raw', 'sales') }}],
	'models/revenue.sql' =>
	  q[{{ config(materialized='table') }} select sum(pounds) as total from {{ ref('orders') }}],
	'models/lonely.sql' => 'select 1 as id',
	'models/secret.sql' => q[{{ config(docs={'show': false}) }} select 1 as id],
	'models/properties.yml' => <<'END');
sources:
  - name: raw
    tables:
      - name: sales
        config: {loaded_at_field: loaded_at, freshness: {warn_after: {count: 1, period: day}}}
models:
  - name: orders
    description: One row for each *purchase*. See [revenue](#!/model/model.shop.revenue).
    columns:
      - {name: ID, description: From the till., data_tests: [not_null]}
      - {name: pounds, data_tests: [unique]}
END

subtest 'before any run' => sub {
	open_docs(q{});
	is(shown('main strong'), 'shop', 'the overview is the docs block of that name');
	go_to('#/node/model.shop.revenue');
	is(shown('main td code'), 'numeric', 'columns have types');
	go_to('#/health');
	is(shown('main p'), 'Nothing has run yet.', 'the health view is empty');
	is_deeply([ $browser->errors ], [], 'no errors');
};

$node->run($_) for 'run', 'source freshness', 'build';
open_docs(q{});

subtest 'search' => sub {
	$browser->press('/', split //, 'purch');
	is(shown('#matches p'), '1 match', 'a word of a description finds its model');
	$browser->press('Enter');
	is($browser->evaluate('document.title'), "orders \N{U+B7} shop", 'Enter opens the first match');

	$browser->press('/', split(//, 'tota'), 'ArrowDown', 'Enter');
	is(shown('main mark'), 'total', 'a column is found, and marked on the page of its model');
	$browser->press('/', split //, 'secret');
	is(shown('#matches p'), '0 matches', 'a hidden model is not on the page');
};

subtest 'the page of a node' => sub {
	go_to('#/node/model.shop.orders');
	is(shown('main em'), 'purchase', 'the description is Markdown');
	is(shown('main tr:has(td b) > td:nth-child(-n+3)'),
		'id, integer, From the till., pounds, numeric, ', 'columns, types and descriptions');
	is(shown('main a.good') . ' ' . shown('main a.bad'), 'not_null unique', 'tests and statuses');
	like(shown('main pre code'), qr/source\('raw', 'sales'\)/, 'the source');
	$browser->click('.tabs button:last-child');
	like(shown('main pre code'), qr/"raw"[.]"sales"/, 'the compiled SQL');
	$browser->click('.markdown a');
	like(shown('h1'), qr/^revenue/, "a link in dbt's form leads to its node");
};

subtest 'the graph' => sub {
	$browser->click('header a[href="#/lineage"]');
	is(boxes(), 'lonely orders raw.sales revenue', 'all nodes at first');
	$browser->click('.box[href$="revenue"]');
	is(boxes(), 'orders raw.sales revenue', 'a click focuses on one');

	my ($x, $y, $zoom) = camera();
	$browser->drag('.box[href$="orders"]', 40, 30);
	is_deeply([ camera() ], [ $x + 40, $y + 30, $zoom ], 'a drag pans, and follows no link');
	$browser->mouse('Wheel', $browser->middle_of('.graph'), deltaX => 0, deltaY => 200);
	cmp_ok((camera())[2], '<', $zoom, 'the wheel zooms');
	$browser->press('0', 'ArrowRight');
	is_deeply([ camera() ], [ $x - 80, $y, $zoom ], 'keys fit and pan');

	$browser->click('.box.focus');
	like(shown('h1'), qr/^revenue.*table/, 'a second click opens the node');
	$browser->click('main td a[href$="total"]');
	is(boxes(), 'cents pounds total', 'a column is traced to its source');
	$browser->press(('Tab') x 6, 'Enter');
	is(shown('.box.focus text'), 'cents, raw.sales', 'Tab and Enter move through the graph');
};

subtest 'health' => sub {
	$browser->click('header a[href="#/health"]');
	like(shown('section:nth-of-type(1)'), qr/unique_orders_poundsfail/, 'the failed test');
	like(shown('section:nth-of-type(3)'), qr/raw[.]saleswarn3[.]0 d/, 'the stale source');
	is(scalar $browser->texts('figure:first-child .bars i'), 3, 'a bar for each run');
	like(shown('.timeline .node-link'), qr/orders.*revenue/, 'the timeline');
};

subtest 'light and dark' => sub {
	my $background = 'getComputedStyle(document.body).backgroundColor';
	my $before = $browser->evaluate($background);
	$browser->click('#theme');
	isnt($browser->evaluate($background), $before, 'the button changes the theme');
	is_deeply([ $browser->errors ], [], 'no errors so far');
};

subtest 'text that looks like code' => sub {
	my $markup = '</script><!--<script>document.title="taken"</script><img src=x onerror=alert(1)>';
	$node->load_files(
		'models/<b>odd.sql' => qq{select 1 as "<i>column</i>" -- $markup},
		'models/odd.yml' => <<"END");
models:
  - name: <b>odd
    config: {meta: {note: '$markup'}}
    description: |
      $markup

      [one](javascript:alert(1)) [two](JaVa&#x53;cript:alert(1)) <javascript:alert(1)>
      [three](data:text/html,x) ![picture](https://example.com/a.png) [web](https://example.com/)
exposures:
  - {name: report, type: dashboard, owner: {name: '$markup'}, url: 'javascript:alert(1)'}
END
	open_docs(q{});
	go_to('#/node/model.shop.%3Cb%3Eodd');
	is(shown('.markdown p:first-child'), $markup, 'HTML in a description is shown as text');
	is(shown('main td b'), '<i>column</i>', 'and in a name');
	is(scalar $browser->texts('main :is(script, img, i)'), 0, 'none of it became elements');
	is_deeply(
		[ $browser->texts('.markdown a', 'href') ],
		[ 'https://example.com/a.png', 'https://example.com/' ],
		'only web addresses are links');
	go_to('#/node/exposure.shop.report');
	is(scalar $browser->texts('main a'), 0, "nor is an exposure's script address a link");
	is(scalar $browser->events('Network.requestWillBeSent'), 1, 'the page loads nothing else');
	is_deeply([ $browser->errors ], [], 'no errors');
};

subtest 'a selection' => sub {
	open_docs(q{selection => 'orders+'});
	go_to('#/lineage');
	is(boxes(), 'orders revenue', 'only the selected nodes are on the page');
	is_deeply([ $browser->errors ], [], 'no errors');
};

subtest '2,000 models' => sub {
	$node->query(
		q{INSERT INTO xform.models (name, sql)
		  SELECT 'm' || n, format($$select id from {{ ref('%s') }}$$,
		                          CASE WHEN n = 1 THEN 'lonely' ELSE 'm' || n / 2 END)
		    FROM generate_series(1, 2000) n});
	open_docs(q{selection => 'm1+'});
	go_to('#/lineage');
	is(shown('.tools .size'), '2,000 nodes', 'all are drawn');
	go_to('#/lineage/model.shop.m2000/id');
	is(shown('.tools .size'), '11 columns', 'and a column is traced through them');
	is_deeply([ $browser->errors ], [], 'no errors');
};

$browser->quit;
done_testing();

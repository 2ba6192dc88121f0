# A database with some of everything that a dump or an upgrade must keep, and the check that it did.
package LivedIn;

use strict;
use warnings;
use Test::More;

sub fill
{
	my ($node) = @_;

	$node->query(
		q{CREATE ROLE newcomer LOGIN; ALTER DATABASE postgres OWNER TO newcomer;
		  SET ROLE newcomer;
		  CREATE TABLE customers AS SELECT 1 AS id, 'gold' AS tier;
		  INSERT INTO xform.projects (name) VALUES ('default');
		  INSERT INTO xform.targets (name, schema) VALUES ('prod', 'mart');
		  SELECT xform_schedule('yearly', '0 0 1 1 *', 'build')});
	$node->load_files(
		'models/Tiers.sql' => q[{{ config(materialized='table', keep_builds=2) }} select * from public.customers],
		'models/added.sql' => q[{{ config(materialized='incremental') }} select * from {{ ref('Tiers') }}],
		'snapshots/history.sql' => q[{% snapshot history %}
			{{ config(unique_key='id', strategy='check', check_cols='all', capture='every_change') }}
			select * from public.customers {% endsnapshot %}]);
	$node->query(
		q{SELECT xform_pin(run_id, 'first') FROM xform_build();
		  ALTER ROLE newcomer RENAME TO analyst;
		  UPDATE customers SET tier = 'silver';
		  SELECT xform_build();
		  UPDATE customers SET tier = 'bronze'});
	return;
}

sub check
{
	my ($node, $how) = @_;

	subtest $how => sub {
		is($node->query(q{SELECT owner FROM xform.projects WHERE name = 'default'}), 'analyst', 'the owner');
		is($node->query(q{SELECT name, paused FROM xform.schedules WHERE project = 'default'}), 'yearly|t', 'the schedule, paused');
		is($node->query(q{SELECT count(*) FROM xform.results WHERE run_id <= 2}), '6', 'the results');
		is($node->query('SELECT count(*) FROM xform_code(1)'), '3', q{the first run's code});
		like($node->error_of("$_ mart.history"), qr/it is a snapshot/, "the guard against $_")
		  for 'DROP TABLE', 'TRUNCATE';

		$node->query(q{UPDATE customers SET tier = 'tin'});
		is($node->run('build'), 'success', 'the next build');
		is($node->query(q{SELECT count(*) FROM xform.runs WHERE project = 'default'}), '3', 'follows the others');
		is($node->query(q{SELECT string_agg(tier, ' ' ORDER BY dbt_valid_from) FROM mart.history}),
			'gold silver bronze tin', 'changes that were captured before and after');
		is($node->query(q{SELECT tier FROM xform_as_of(NULL::mart."Tiers", 'first')}), 'gold', 'the pinned build');
		is($node->query('SELECT tier FROM mart.added ORDER BY 1'), "gold\nsilver\ntin", 'the incremental rows');
	};
	return;
}

1;

# Two runs of one snapshot cannot both add a version.

setup
{
	CREATE EXTENSION xform;
	CREATE TABLE source AS SELECT 1 AS id, 'gold' AS tier;
	INSERT INTO xform.files VALUES ('snapshots/tiers.sql',
		E'\x7b% snapshot tiers %\x7d'
		'\x7b\x7b config(unique_key="id", strategy="check", check_cols="all") \x7d\x7d'
		'select * from public.source'
		'\x7b% endsnapshot %\x7d');
}
setup { SELECT status FROM xform_snapshot(quiet => true); }

teardown
{
	SET client_min_messages = warning;
	DROP EXTENSION xform;
	DROP SCHEMA analytics CASCADE;
	DROP TABLE source;
}

session first
step change { UPDATE source SET tier = 'silver'; }
step change_again { UPDATE source SET tier = 'bronze' WHERE id = 1; }
step add { INSERT INTO source VALUES (2, 'tin'); }
step first_begin { BEGIN; }
step first_run { SELECT status FROM xform_snapshot(quiet => true, mode => 'inline'); }
step first_commit { COMMIT; }
step versions
{
	SELECT id, tier, dbt_valid_to > dbt_valid_from AS is_closed
	  FROM analytics.tiers ORDER BY id, dbt_valid_from;
}

session second
step second_begin { BEGIN; }
step second_freeze { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM source; }
step second_run { SELECT status FROM xform_snapshot(quiet => true, mode => 'inline', on_failure => 'return'); }
step second_message { SELECT message FROM xform.last_results; }
step second_commit { COMMIT; }

# The second waits, and then finds nothing to do.
permutation change add first_begin first_run second_run first_commit versions

# The second has the earlier clock, but makes the later change.
permutation second_begin change first_run add change_again second_run second_commit versions

# The second cannot see what the first has added.
permutation add second_freeze first_run second_run second_message second_commit versions

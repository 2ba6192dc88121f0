# Pins, rollbacks, reading kept builds and atomic runs, against a rebuild and against each other.

setup
{
	CREATE EXTENSION xform;

	-- A spec cannot hold braces.
	INSERT INTO xform.files SELECT path, translate(content, '[]', chr(123) || chr(125)) FROM (VALUES
		('models/a.sql', $$[[ config(materialized='table', keep_builds=1) ]] select [[ var('n') ]] as n$$),
		('models/b.sql', $$[[ config(materialized='table') ]]
			select n from [[ ref('a') ]], pg_advisory_lock_shared(1), pg_advisory_unlock_shared(1)$$)
	) AS files (path, content);
	CREATE FUNCTION build(n int, atomic bool DEFAULT false) RETURNS text LANGUAGE sql AS $$
		SELECT status FROM xform_build(vars => jsonb_build_object('n', n), atomic => atomic,
			quiet => true, mode => 'inline') $$;
	SELECT build(1), build(2);
}

teardown
{
	SET client_min_messages = warning;
	DROP FUNCTION build;
	DROP EXTENSION xform;
	DROP SCHEMA analytics, xform_builds CASCADE;
}

session builder
step begin_build	{ BEGIN; SELECT build(3); }
step begin_atomic	{ BEGIN; SELECT build(3, atomic => true); }
step begin_pin		{ BEGIN; SELECT xform_pin(2); }
step begin_rollback	{ BEGIN; SELECT xform_rollback('a'); }
step commit			{ COMMIT; }

session other
step read			{ SELECT * FROM analytics.a, analytics.b; }
step read_run_2		{ SELECT * FROM xform_as_of(NULL::analytics.a, 2); }
step read_pinned	{ SELECT * FROM xform_as_of(NULL::analytics.b, 2); }
step pin			{ SELECT xform_pin(2); }
step roll_back		{ SELECT xform_rollback('a'); }
step build			{ SELECT build(4); }
step take_snapshot	{ BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS taken; }
step hold_b			{ SELECT pg_advisory_lock(1); }
step release_b		{ SELECT pg_advisory_unlock(1); }
step end			{ COMMIT; }

# A run's rows are its own, whatever is published meanwhile.
permutation begin_build read_run_2 commit
permutation begin_rollback read_run_2 commit read
permutation take_snapshot begin_build commit read_run_2 end

# A pin comes wholly before a build, or after it.
permutation begin_pin build commit read_pinned
permutation begin_build pin commit

# Rollbacks and builds take turns.
permutation begin_build roll_back commit read
permutation begin_rollback build commit read

# Readers neither wait for an atomic run nor see part of it.
permutation hold_b begin_atomic read release_b commit read
permutation take_snapshot begin_atomic commit read end
permutation begin_atomic build commit read

# Overwriting partitions against readers and writers.  Runs are inline, so that each is one step.

setup
{
	CREATE EXTENSION xform;
	CREATE TABLE public.source AS SELECT n AS part, 1 AS v FROM generate_series(1, 2) AS n;
	-- A spec cannot hold braces.
	INSERT INTO xform.files SELECT path, translate(content, '[]', chr(123) || chr(125)) FROM (VALUES
		('models/t.sql', $$[[ config(materialized='incremental', incremental_strategy='insert_overwrite',
			partition_by=dict(method='list', field='part')) ]] select * from public.source$$),
		('tests/waits.sql', $$select 1 from [[ ref('t') ]]
			where case when v = 2 then pg_advisory_xact_lock_shared(1) is null end$$)
	) AS files (path, content);
	CREATE FUNCTION build() RETURNS text LANGUAGE sql AS $$
		SELECT status FROM xform_build(quiet => true, mode => 'inline', on_failure => 'return') $$;
	SELECT build();
	UPDATE public.source SET part = part + 1, v = 2;
}

teardown
{
	SET client_min_messages = warning;
	DROP FUNCTION build;
	DROP EXTENSION xform;
	DROP SCHEMA analytics CASCADE;
	DROP TABLE public.source;
}

session builder
step build			{ SELECT build(); }

session other
step hold_test		{ SELECT FROM pg_advisory_lock(1); }
step release_test	{ SELECT FROM pg_advisory_unlock(1); }
step snapshot		{ BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS started; }
step read			{ SELECT * FROM analytics.t ORDER BY 1, 2; }
step commit			{ COMMIT; }

session writer
step write			{ INSERT INTO analytics.t VALUES (2, 9); }
step read_last		{ SELECT * FROM analytics.t ORDER BY 1, 2; }

# Readers see the old rows, with no wait, while the new ones are tested; a writer's row is not lost.
permutation hold_test build read write(build) release_test read_last

# An older snapshot finds no partition empty.
permutation snapshot build read commit

# A rebuild against readers, writers, DDL and another rebuild.  Runs are inline, so that each is
# one step of a transaction.  A build that waits for a reader is in test/t/publishing.pl.

setup
{
	CREATE EXTENSION xform;
	CREATE TABLE public.source AS SELECT 1 AS id;
	-- A spec cannot hold braces.
	INSERT INTO xform.files SELECT path, translate(content, '[]', chr(123) || chr(125)) FROM (VALUES
		('models/t.sql', $$[[ config(materialized='table') ]]
			select [[ var('columns') ]] from public.source$$),
		('models/v.sql', $$select id from [[ ref('t') ]]$$),
		('tests/small.sql', $$select 1 from [[ ref('t') ]]
			where case when id > 5 then pg_advisory_xact_lock_shared(1) is not null end$$)
	) AS files (path, content);
	CREATE FUNCTION build(columns text DEFAULT 'id') RETURNS text LANGUAGE sql AS $$
		SELECT status FROM xform_build(vars => jsonb_build_object('columns', columns),
			quiet => true, mode => 'inline', on_failure => 'return') $$;
	SELECT build();
	UPDATE public.source SET id = 2;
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
step begin_build	{ BEGIN; SELECT build(); }
step begin_reshape	{ BEGIN; SELECT build('0 as first, id'); }
step build_bad		{ SELECT build('9 as id'); }
step commit			{ COMMIT; }
step rollback		{ ROLLBACK; }

session other
step read			{ SELECT * FROM analytics.t; }
step read_view		{ SELECT * FROM analytics.v; }
step take_snapshot	{ BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS taken; }
step begin_index	{ BEGIN; CREATE UNIQUE INDEX ON analytics.t (id); }
step look_up		{ SET enable_seqscan = off; SELECT * FROM analytics.t WHERE id = 2; }
step build_again	{ SELECT build('3 as id'); }
step hold_test		{ SELECT pg_advisory_lock(1); }
step release_test	{ SELECT pg_advisory_unlock(1); }
step end			{ COMMIT; }

# A reader that waited gets the new rows, or the old ones after a rollback.
permutation begin_build read commit
permutation begin_build read rollback
permutation begin_reshape read_view commit read
permutation begin_reshape read_view rollback read

# An older snapshot never finds the table empty.
permutation take_snapshot begin_build commit read end
permutation take_snapshot begin_reshape commit read_view end

# Readers do not wait for tests, nor see the rows under test.
permutation hold_test build_bad read read_view release_test read

# An index that is being created is waited for, and kept.
permutation begin_index begin_build end commit look_up

# The second run waits for the first.
permutation begin_build build_again commit read

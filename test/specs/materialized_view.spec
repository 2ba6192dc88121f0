# A snapshot from before a materialized view was replaced does not find the new one empty.

setup
{
	CREATE EXTENSION xform;
	-- A spec cannot hold braces.
	INSERT INTO xform.models (name, sql) VALUES ('m', translate(
		$$[[ config(materialized='materialized_view') ]] select [[ var('n') ]] as n$$,
		'[]', chr(123) || chr(125)));
	SELECT status FROM xform_run(vars => jsonb_build_object('n', 1), quiet => true);
}

teardown
{
	SET client_min_messages = warning;
	DROP EXTENSION xform;
	DROP SCHEMA analytics CASCADE;
}

session builder
step replace		{ SELECT status FROM xform_run(vars => jsonb_build_object('n', 2), mode => 'inline', quiet => true); }

session reader
step take_snapshot	{ BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS taken; }
step read			{ SELECT * FROM analytics.m; COMMIT; }

permutation take_snapshot replace read

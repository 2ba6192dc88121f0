# A microbatch model that is cancelled part of the way through its first build.
use strict;
use warnings;
use Test::More;
use XformCluster;

my $node = XformCluster->create;

# The batch of five years ago cancels the run, once.
$node->query(<<'SQL');
CREATE SEQUENCE public.attempts;
CREATE FUNCTION public.checked(year date) RETURNS date LANGUAGE plpgsql AS $$
BEGIN
    IF extract(year FROM now()) - extract(year FROM year) = 5 THEN
        IF nextval('public.attempts') = 1 THEN
            PERFORM pg_cancel_backend(pid) FROM pg_stat_activity WHERE application_name = 'caller';
            PERFORM pg_sleep(180);
        END IF;
    END IF;
    RETURN year;
END $$;
SQL

for my $concurrent (qw(false true))
{
	$node->load_files('models/m.sql' => <<"SQL");
{{ config(materialized='incremental', incremental_strategy='microbatch', event_time='year', batch_size='year',
          begin=(run_started_at.year - 7) ~ '-01-01', concurrent_batches=$concurrent) }}
select (select public.checked('{{ model.batch.event_time_start if model.batch }}')) as year
SQL
	$node->query('ALTER SEQUENCE public.attempts RESTART');
	like(
		$node->error_of(
			q{SET application_name = 'caller'; SELECT xform_run(full_refresh => true, threads => 2)}),
		qr/canceling statement/,
		"concurrent_batches $concurrent: the run is cancelled");
	cmp_ok($node->query('SELECT count(*) FROM analytics.m'), '<', 8, 'with batches left to build');
	is($node->query(q{SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'}),
		0, 'and no worker building one');

	is($node->run('run'), 'success', 'an ordinary run follows');
	is($node->query('SELECT count(*), count(DISTINCT year) FROM analytics.m'),
		'8|8', 'and leaves no gap');

	$node->run('run');
	is($node->query('SELECT message FROM xform.last_results'), '2 batches', 'the next only looks back');
}

done_testing();

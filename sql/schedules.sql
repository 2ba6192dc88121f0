-- Defining schedules.  None of them comes due here; test/t/scheduler.pl runs some.
CREATE EXTENSION xform;
SELECT xform_schedule('early', '@daily', 'build');
INSERT INTO xform.models (name, sql) VALUES ('one', 'select 1');
INSERT INTO xform.targets (name, timezone) VALUES ('prod', 'Asia/Kolkata'), ('dev', NULL);

SELECT to_char(xform_schedule('leap', '30 6 29 feb *', 'snapshot', 'source freshness', 'build -s one+')
               AT TIME ZONE 'Asia/Kolkata', 'MM-DD HH24:MI') AS first_run;
SELECT project, name, schedule, steps, target, timezone, timeout, retries, retry_delay, paused,
       last_status, launcher_alive, note
  FROM xform.schedules;

-- Defining it again keeps its other settings.
UPDATE xform.schedules SET retries = 2, timeout = '1 hour', target = 'dev', timezone = 'UTC'
RETURNING retries, target, to_char(next_run_at AT TIME ZONE 'UTC', 'MM-DD HH24:MI');
SELECT xform_schedule('leap', '400 days', 'run') BETWEEN now() + '399 days' AND now() + '401 days' AS later;
SELECT steps, retries FROM xform.schedules;
UPDATE xform.schedules SET paused = true, name = 'idle' RETURNING name, next_run_at;

SELECT xform_schedule('bad', '* * * *', 'build');
SELECT xform_schedule('bad', '0 6 * * * *', 'build');
SELECT xform_schedule('bad', '60 * * * *', 'build');
SELECT xform_schedule('bad', '*/0 * * * *', 'build');
SELECT xform_schedule('bad', '0 9-5 * * *', 'build');
SELECT xform_schedule('bad', '0 0 * * monday', 'build');
SELECT xform_schedule('bad', '0 0 30 2 *', 'build');
SELECT xform_schedule('bad', '@dayly', 'build');
SELECT xform_schedule('bad', '', 'build');
SELECT xform_schedule('bad', '10 milliseconds', 'build');
SELECT xform_schedule('bad', 'every day', 'build');
SELECT xform_schedule('bad', '@daily', 'build', 'biuld');
SELECT xform_schedule('bad', '@daily', 'build --target prd');
SELECT xform_schedule('bad', '@daily', 'build --project other');
SELECT xform_schedule('bad', '@daily', 'ls');
SELECT xform_schedule('bad', '@daily', VARIADIC '{}'::text[]);
SELECT xform_schedule(NULL, '@daily', 'build');
UPDATE xform.schedules SET timezone = 'Mars/Olympus';
UPDATE xform.schedules SET retries = NULL;
UPDATE xform.schedules SET next_run_at = now();
\set VERBOSITY terse
UPDATE xform.schedules SET retries = -1;

-- Only the project's members see or change its schedules.
CREATE ROLE regress_outsider;
SET ROLE regress_outsider;
SELECT count(*) FROM xform.schedules;
SELECT xform_schedule('mine', '@daily', 'build');
SELECT xform_run_now('idle');
SELECT xform_unschedule('idle');
RESET ROLE;
DROP ROLE regress_outsider;

SELECT xform_unschedule('idle');
SELECT xform_unschedule('idle');
SELECT count(*) FROM xform.schedules;
DROP EXTENSION xform;

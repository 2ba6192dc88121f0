-- Invents a summer of trading, and the source systems that report it.
--
--   psql -v scale=0.01 -f generate.sql
--
-- Scale 1 is 6.7 million sale lines and 11.7 million stock counts.  The same scale always gives
-- the same rows.  The sources start empty; feeds.sql has the procedures that fill them.
\set ON_ERROR_STOP on
BEGIN;
\ir world.sql
\ir truth.sql
\ir sources.sql
\ir feeds.sql
COMMIT;

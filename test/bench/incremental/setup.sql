-- :rows orders, placed over the 30 days of June.
CREATE SCHEMA raw;

CREATE TABLE raw.orders AS
SELECT id, id % 50000 AS customer_id, 'placed' AS status, id * 31 % 9000 AS amount,
       placed_at, placed_at AS updated_at
  FROM generate_series(1, :rows::bigint) id,
       LATERAL (SELECT timestamptz '2026-06-01 UTC' + (id - 1) * interval '720 hours' / :rows
               ) p (placed_at);

-- A day's worth of new orders, and a change to one in a hundred of the old.
CREATE PROCEDURE raw.next_day() BEGIN ATOMIC
    UPDATE raw.orders SET status = 'shipped', updated_at = '2026-07-01 12:00 UTC'
     WHERE id % 100 = 0;
    INSERT INTO raw.orders
    SELECT id + :rows, customer_id, 'placed', amount, placed_at + interval '720 hours',
           placed_at + interval '720 hours'
      FROM raw.orders WHERE placed_at < '2026-06-02 UTC';
END;

-- What really happened.  No model reads this schema.
CREATE SCHEMA world;

-- A repeatable throw of a die whose faces are 0 to sides - 1.
CREATE FUNCTION world.dice(thing bigint, throw int, sides int) RETURNS int
    IMMUTABLE PARALLEL SAFE
    RETURN (hashint8extended(thing, throw) & 2147483647) % sides;

-- Days count from 1 June 2026.  The shops trade on days 0 to 121; the last reports arrive by 125.
CREATE FUNCTION world.utc(day int, hour int) RETURNS timestamptz
    IMMUTABLE PARALLEL SAFE
    RETURN (timestamp '2026-06-01' + make_interval(days => day, hours => hour)) AT TIME ZONE 'UTC';

CREATE TABLE world.stores AS
SELECT store_id,
       store_id > 60 AS is_online,
       (ARRAY['GB', 'IE', 'NL'])[country] AS country_code,
       (ARRAY['Europe/London', 'Europe/Dublin', 'Europe/Amsterdam'])[country] AS time_zone
  FROM generate_series(1, 63) store_id,
       LATERAL (SELECT CASE WHEN store_id > 60 THEN store_id - 60
                            WHEN store_id > 50 THEN 3
                            WHEN store_id > 40 THEN 2
                            ELSE 1 END) c (country);

-- 1,880 products are on sale from the start and one more arrives each day.  Some go up in price.
CREATE TABLE world.product_versions AS
WITH products AS (
    SELECT product,
           greatest(product - 1880, 0) AS launch_day,
           CASE WHEN product <= 1880 AND product % 32 = 0
                THEN 1 + world.dice(product, 1, 120) END AS price_rise_day,
           49 + 10 * world.dice(product, 2, 150) AS price
      FROM generate_series(1, 2000) product
)
SELECT product,
       'SKU-' || to_char(product, 'FM0000') AS sku,
       (ARRAY['bakery', 'dairy', 'drinks', 'flowers', 'frozen', 'fruit', 'household', 'meat',
              'pantry', 'pets', 'snacks', 'vegetables'])[1 + product % 12] AS category,
       1 + product % 40 AS supplier_id,
       version.price,
       world.utc(version.first_day, 5) AS valid_from,
       world.utc(version.next_day, 5) AS valid_to
  FROM products,
       LATERAL (VALUES (launch_day, price_rise_day, price),
                       (price_rise_day, NULL, price + 20)) version (first_day, next_day, price)
 WHERE version.first_day IS NOT NULL;

-- A promotion covers one category for three weeks, and every third is made deeper on the way.
-- Number 12 is changed after only three days, between two Mondays.
CREATE TABLE world.promotion_versions AS
WITH promotions AS (
    SELECT promotion_id,
           promotion_id * 5 / 2 - 2 AS first_day,
           CASE WHEN promotion_id = 12 THEN 3 WHEN promotion_id % 3 = 0 THEN 8 END AS edited_after,
           10 + 5 * world.dice(promotion_id, 3, 4) AS percent_off
      FROM generate_series(1, 47) promotion_id
)
SELECT promotion_id,
       (SELECT category FROM world.product_versions WHERE product = promotion_id LIMIT 1),
       world.utc(first_day, 16) AS starts_at,
       world.utc(first_day + 21, 16) AS ends_at,
       version.percent_off,
       world.utc(first_day + version.after, 16) AS valid_from,
       world.utc(first_day + version.until, 16) AS valid_to
  FROM promotions,
       LATERAL (VALUES (0, edited_after, percent_off),
                       (edited_after, NULL, percent_off + 5)) version (after, until, percent_off)
 WHERE version.after IS NOT NULL;

CREATE TABLE world.customers AS
SELECT customer_id, date '2026-05-31' - world.dice(customer_id, 4, 2000) AS joined_on
  FROM generate_series(1, ceil(200000 * :scale)::int) customer_id;

-- Shops close at nine; web orders go on past midnight.  A till uploads a basket within the hour,
-- unless it is offline, and now and then sends it again a day later.
CREATE UNLOGGED TABLE world.baskets AS
SELECT basket, store_id, is_online, country_code, day, local_time, sold_at,
       CASE WHEN is_online THEN 'W' ELSE 'T' END || basket AS transaction_id,
       CASE WHEN world.dice(basket, 5, 5) < 2
            THEN 1 + world.dice(basket, 6, ceil(200000 * :scale)::int) END AS customer_id,
       NOT is_online OR world.dice(basket, 7, 25) > 0 AS is_paid,
       NOT is_online AND world.dice(basket, 8, 100) = 0 AS is_sent_twice,
       sold_at + CASE WHEN is_online THEN interval '0'
                      WHEN world.dice(basket, 9, 50) = 0
                      THEN (12 + world.dice(basket, 10, 44)) * interval '1 hour'
                      ELSE world.dice(basket, 10, 3600) * interval '1 second' END AS received_at
  FROM generate_series(1, ceil(2240000 * :scale)::int) basket
  JOIN world.stores ON store_id = 1 + world.dice(basket, 11, 63),
       LATERAL (SELECT ((basket - 1) * 122 / ceil(2240000 * :scale)::int)) d (day),
       LATERAL (SELECT date '2026-06-01' + day + time '08:00' + interval '1 second'
                       * world.dice(basket, 12, 3600 * CASE WHEN is_online THEN 17 ELSE 13 END)
               ) l (local_time),
       LATERAL (SELECT local_time AT TIME ZONE time_zone) s (sold_at);
ANALYZE world.product_versions, world.promotion_versions, world.baskets;

CREATE UNLOGGED TABLE world.sale_lines AS
WITH picked AS MATERIALIZED (
    SELECT basket, line_number, sold_at,
           1 + world.dice(basket * 8 + line_number, 13, 1880 + least(day, 120)) AS product,
           1 + world.dice(basket * 8 + line_number, 14, 3) AS quantity
      FROM world.baskets, generate_series(1, 1 + world.dice(basket, 15, 5)) line_number
)
SELECT basket, line_number, sku, quantity, price, promotion_id,
       quantity * price * coalesce(percent_off, 0) / 100 AS discount
  FROM picked
  JOIN world.product_versions product
    ON product.product = picked.product
   AND sold_at >= product.valid_from AND sold_at < coalesce(product.valid_to, 'infinity')
  LEFT JOIN world.promotion_versions promotion
    ON promotion.category = product.category
   AND sold_at >= promotion.valid_from AND sold_at < coalesce(promotion.valid_to, ends_at);
CREATE INDEX ON world.sale_lines (basket);
ANALYZE world.sale_lines;

CREATE TABLE world.refunds AS
SELECT basket * 8 + line_number AS refund_id, transaction_id, line_number, country_code,
       quantity * price - discount AS amount,
       (ARRAY['damaged', 'out of date', 'unwanted'])[1 + basket % 3] AS reason,
       local_time + wait AS local_time,
       sold_at + wait AS refunded_at
  FROM world.sale_lines JOIN world.baskets USING (basket),
       LATERAL (SELECT (4 + world.dice(basket, 16, 10)) * interval '24 hours') w (wait)
 WHERE is_paid AND world.dice(basket * 8 + line_number, 17, 100) = 0
   AND local_time + wait < '2026-10-01';

-- What is on the shelf at closing time, and what has gone missing without the count showing it.
CREATE VIEW world.stock AS
SELECT store_id, day, product,
       greatest(world.dice(shelf_day, 18, 44) - 4, 0) AS on_shelf,
       CASE WHEN world.dice(shelf_day, 19, 280) = 0
            THEN 1 + world.dice(shelf_day, 20, 6) ELSE 0 END AS missing
  FROM generate_series(0, 121) day,
       generate_series(1, 60) store_id,
       generate_series(1, ceil(1600 * :scale)::int) shelf,
       LATERAL (SELECT 1 + (store_id * 31 + shelf) % 1880, (day * 64 + store_id) * 2048 + shelf
               ) s (product, shelf_day);

CREATE TABLE world.purchases AS
SELECT purchase_line_id,
       1 + world.dice(purchase_line_id, 21, 1880) AS product,
       world.dice(purchase_line_id, 22, 110) AS day,
       24 * (1 + world.dice(purchase_line_id, 23, 20)) AS quantity,
       3 + world.dice(purchase_line_id, 24, 7) AS days_taken,
       world.dice(purchase_line_id, 25, 8) = 0 AS is_split
  FROM generate_series(1, ceil(25000 * :scale)::int) purchase_line_id;

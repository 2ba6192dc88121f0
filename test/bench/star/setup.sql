-- :rows sales over 100 days, with a customer for every 30 of them.
CREATE SCHEMA raw;

CREATE TABLE raw.customers AS
SELECT id, 'Customer ' || id AS name, (ARRAY['retail', 'trade', 'staff'])[1 + id % 3] AS segment
  FROM generate_series(1, 1 + :rows / 30) id;

CREATE TABLE raw.products AS
SELECT id, 'Product ' || id AS name, 'Category ' || id % 25 AS category, 30 + id % 400 AS cost
  FROM generate_series(1, 5000) id;

CREATE TABLE raw.stores AS
SELECT id, 'Store ' || id AS name, 'Region ' || id % 8 AS region FROM generate_series(1, 200) id;

CREATE TABLE raw.sales (
    id bigint, order_id bigint, line_number int, sold_on date, customer_id int, product_id int,
    store_id int, quantity int, price int, status text);

CREATE PROCEDURE raw.sell(first_day int, last_day int) BEGIN ATOMIC
    INSERT INTO raw.sales
    SELECT id, id / 3, id % 3, date '2026-01-01' + day,
           1 + id / 3 * 7919 % (1 + :rows / 30), 1 + id * 104729 % 5000, 1 + id / 3 % 200,
           1 + id % 4, 50 + id * 31 % 900, (ARRAY['paid', 'paid', 'paid', 'returned'])[1 + id % 4]
      FROM generate_series(first_day, last_day) day,
           generate_series(day * (:rows::bigint / 100), (day + 1) * (:rows::bigint / 100) - 1) id;
END;

CALL raw.sell(0, 99);

-- The totals that the warehouse must arrive at, counted from the world and not from the sources.
CREATE SCHEMA truth;

CREATE TABLE truth.net_revenue AS
SELECT country_code,
       to_char(local_time, 'YYYY-"Q"Q') AS quarter,
       round(sum(amount) / 100.0, 2) AS net_revenue
  FROM (SELECT country_code, local_time, quantity * price - discount AS amount
          FROM world.sale_lines JOIN world.baskets USING (basket)
         WHERE is_paid
        UNION ALL
        SELECT country_code, local_time, -amount FROM world.refunds) money
 GROUP BY 1, 2;

CREATE TABLE truth.stock AS
SELECT count(*) AS shelf_days, count(*) FILTER (WHERE on_shelf > 0) AS in_stock_at_close
  FROM world.stock;

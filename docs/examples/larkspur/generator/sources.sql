-- The source systems' tables: all that the warehouse sees.  Money is in pence or cents.
CREATE SCHEMA raw;

CREATE TABLE raw.stores (id int PRIMARY KEY, name text, country text, format text);
CREATE TABLE raw.suppliers (id int PRIMARY KEY, name text, lead_days int);
CREATE TABLE raw.loyalty_cards (id int PRIMARY KEY, email text, joined_on date);

-- These two hold only the present: each edit overwrites the row.
CREATE TABLE raw.catalogue (
    sku text PRIMARY KEY, category text, supplier_id int, price int, extracted_at timestamptz);
CREATE TABLE raw.promotions (
    id int PRIMARY KEY, category text, percent_off int, starts_at timestamptz,
    ends_at timestamptz, updated_at timestamptz);

CREATE TABLE raw.till_uploads (
    upload_id bigint, uploaded_at timestamptz, basket_id text, store_id int, card_id int,
    sold_at timestamptz, lines jsonb);
CREATE INDEX ON raw.till_uploads (uploaded_at);
CREATE INDEX ON raw.till_uploads (basket_id);

CREATE TABLE raw.web_orders (
    id bigint PRIMARY KEY, store_id int, card_id int, placed_at timestamptz, status text);
CREATE TABLE raw.web_order_lines (
    order_id bigint, position int, sku text, quantity int, price int, discount int,
    promotion_id int);
CREATE TABLE raw.refunds (
    id bigint, receipt text, position int, amount int, reason text, refunded_at timestamptz);

CREATE TABLE raw.stock_counts (counted_on date, store_id int, sku text, units int);
CREATE TABLE raw.stock_write_offs (written_off_on date, store_id int, sku text, units int);

CREATE TABLE raw.purchase_order_lines (
    id int, supplier_id int, sku text, quantity int, ordered_on date);
CREATE TABLE raw.deliveries (purchase_order_line_id int, quantity int, delivered_on date);

INSERT INTO raw.stores
SELECT store_id, 'Larkspur ' || store_id, lower(country_code),
       CASE WHEN is_online THEN 'web' ELSE 'shop' END
  FROM world.stores;
INSERT INTO raw.suppliers SELECT id, 'Supplier ' || id, 5 + id % 4 FROM generate_series(1, 40) id;
INSERT INTO raw.loyalty_cards
SELECT customer_id, 'Card' || customer_id || '@Example.com ', joined_on FROM world.customers;
ANALYZE raw.stores, raw.suppliers, raw.loyalty_cards;

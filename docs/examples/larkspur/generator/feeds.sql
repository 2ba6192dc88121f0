-- Moves the sources forward to 06:00 UTC on a morning from 1 June to 4 October 2026.
CREATE VIEW world.mornings AS SELECT date '2026-06-01' + generate_series(0, 125) AS morning;

CREATE TABLE world.clock AS SELECT timestamptz '2026-05-31 06:00 UTC' AS fed_until;

-- Overwrites the catalogue and the promotions with what they showed on that morning.
CREATE PROCEDURE world.feed_catalogue(morning date) LANGUAGE plpgsql AS $$
DECLARE
    moment timestamptz := (morning + time '06:00') AT TIME ZONE 'UTC';
BEGIN
    TRUNCATE raw.catalogue;
    INSERT INTO raw.catalogue
    SELECT sku, category, supplier_id, price, moment - interval '1 hour'
      FROM world.product_versions WHERE tstzrange(valid_from, valid_to) @> moment;
    INSERT INTO raw.promotions
    SELECT promotion_id, category, percent_off, starts_at, ends_at, valid_from
      FROM world.promotion_versions WHERE tstzrange(valid_from, valid_to) @> moment
        ON CONFLICT (id) DO UPDATE
       SET percent_off = excluded.percent_off, updated_at = excluded.updated_at
     WHERE promotions.updated_at <> excluded.updated_at;
END $$;

CREATE PROCEDURE world.feed_sales(period tstzrange) BEGIN ATOMIC
    INSERT INTO raw.till_uploads
    SELECT basket * 2 + attempt, uploaded_at, transaction_id, store_id, customer_id, sold_at,
           (SELECT jsonb_agg(jsonb_build_object(
                       'position', line_number, 'sku', sku, 'quantity', quantity, 'price', price,
                       'discount', discount, 'promotion_id', promotion_id) ORDER BY line_number)
              FROM world.sale_lines WHERE sale_lines.basket = baskets.basket)
      FROM world.baskets,
           generate_series(0, is_sent_twice::int) attempt,
           LATERAL (SELECT received_at + attempt * interval '24 hours') u (uploaded_at)
     WHERE NOT is_online AND period @> uploaded_at;

    INSERT INTO raw.web_orders
    SELECT basket, store_id, customer_id, sold_at,
           CASE WHEN is_paid THEN 'paid' ELSE 'declined' END
      FROM world.baskets WHERE is_online AND period @> received_at;
    INSERT INTO raw.web_order_lines
    SELECT basket, line_number, sku, quantity, price, discount, promotion_id
      FROM world.baskets JOIN world.sale_lines USING (basket)
     WHERE is_online AND period @> received_at;

    INSERT INTO raw.refunds
    SELECT refund_id, transaction_id, line_number, amount, reason, refunded_at
      FROM world.refunds WHERE period @> refunded_at;
END;

CREATE PROCEDURE world.feed_stock(days int4range) BEGIN ATOMIC
    INSERT INTO raw.stock_counts
    SELECT date '2026-06-01' + day, store_id, 'SKU-' || lpad(product::text, 4, '0'),
           on_shelf + missing
      FROM world.stock WHERE days @> day;
    INSERT INTO raw.stock_write_offs
    SELECT date '2026-06-01' + day, store_id, 'SKU-' || lpad(product::text, 4, '0'), missing
      FROM world.stock WHERE days @> day AND missing > 0;

    INSERT INTO raw.purchase_order_lines
    SELECT purchase_line_id, supplier_id, sku, quantity, date '2026-06-01' + day
      FROM world.purchases JOIN world.product_versions USING (product)
     WHERE days @> day AND valid_to IS NULL;
    INSERT INTO raw.deliveries
    SELECT purchase_line_id, quantity / (1 + is_split::int), date '2026-06-01' + delivery_day
      FROM world.purchases,
           generate_series(0, is_split::int) part,
           LATERAL (SELECT day + days_taken + 2 * part) d (delivery_day)
     WHERE days @> delivery_day;
END;

-- Brings every source up to that morning, adding what has arrived since the last call.
CREATE PROCEDURE world.feed(morning date) LANGUAGE plpgsql AS $$
DECLARE
    since timestamptz := (SELECT fed_until FROM world.clock);
    moment timestamptz := (morning + time '06:00') AT TIME ZONE 'UTC';
BEGIN
    CALL world.feed_catalogue(morning);
    CALL world.feed_sales(tstzrange(since, moment));
    CALL world.feed_stock(int4range((since AT TIME ZONE 'UTC')::date - date '2026-06-01',
                                    morning - date '2026-06-01'));
    UPDATE world.clock SET fed_until = moment;
END $$;

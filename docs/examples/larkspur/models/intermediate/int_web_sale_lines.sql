select
    'W' || order_id as transaction_id,
    line_number,
    store_id,
    customer_id,
    placed_at as sold_at,
    placed_at as received_at,
    sku,
    quantity,
    price,
    discount,
    promotion_id
from {{ ref('stg_web_orders') }}
join {{ ref('stg_web_order_lines') }} using (order_id)
where status = 'paid'

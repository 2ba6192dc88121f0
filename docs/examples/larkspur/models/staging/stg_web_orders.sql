select id as order_id, store_id, card_id as customer_id, placed_at, status
from {{ source('raw', 'web_orders') }}

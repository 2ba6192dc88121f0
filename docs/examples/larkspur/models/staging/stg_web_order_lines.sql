select order_id, position as line_number, sku, quantity, price, discount, promotion_id
from {{ source('raw', 'web_order_lines') }}

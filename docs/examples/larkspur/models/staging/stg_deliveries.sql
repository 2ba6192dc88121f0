select purchase_order_line_id, quantity as units, delivered_on
from {{ source('raw', 'deliveries') }}

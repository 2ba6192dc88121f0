select id as purchase_order_line_id, supplier_id, sku, quantity as units_ordered, ordered_on
from {{ source('raw', 'purchase_order_lines') }}

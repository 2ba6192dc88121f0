select
    purchase_order_line_id,
    supplier_id,
    sku,
    ordered_on,
    units_ordered,
    coalesce(units_delivered, 0) as units_delivered,
    case when units_delivered >= units_ordered then last_delivered_on end as completed_on
from {{ ref('stg_purchase_order_lines') }}
left join {{ ref('int_delivered_units') }} using (purchase_order_line_id)

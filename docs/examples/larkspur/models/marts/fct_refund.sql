select
    refund.refund_id,
    refund.transaction_id,
    refund.line_number,
    {{ local_date('refund.refunded_at', 'store.time_zone') }} as refund_date,
    sale.store_id,
    sale.product_key,
    refund.reason,
    refund.amount
from {{ ref('stg_refunds') }} refund
left join {{ ref('fct_sale_line') }} sale using (transaction_id, line_number)
left join {{ ref('dim_store') }} store using (store_id)

{{ config(materialized='incremental', unique_key='sale_id') }}

select
    id as sale_id,
    order_id,
    line_number,
    sold_on,
    customer_id,
    product_id,
    store_id,
    status,
    quantity,
    quantity * price as revenue,
    quantity * (price - cost) as margin
from {{ source('raw', 'sales') }}
join {{ ref('dim_product') }} using (product_id)
{% if is_incremental() %}
where sold_on > (select max(sold_on) from {{ this }})
{% endif %}

{{ config(
    materialized='incremental',
    incremental_strategy='merge',
    unique_key=['transaction_id', 'line_number'],
    on_schema_change='fail',
    partition_by=monthly_partitions('sale_date')
) }}

select
    line.transaction_id,
    line.line_number,
    line.channel,
    {{ local_date('line.sold_at', 'store.time_zone') }} as sale_date,
    line.store_id,
    line.customer_id,
    product.product_key,
    promotion.promotion_key,
    line.quantity,
    line.price,
    line.discount,
    line.amount,
    line.received_at
from {{ ref('int_sale_lines') }} line
join {{ ref('dim_store') }} store on store.store_id = line.store_id
left join {{ ref('dim_product') }} product
    on product.sku = line.sku and {{ in_force('product', 'line.sold_at') }}
left join {{ ref('dim_promotion') }} promotion
    on promotion.promotion_id = line.promotion_id and {{ in_force('promotion', 'line.sold_at') }}

{% if is_incremental() %}
-- By time of arrival, not of sale, or a late upload would be missed.
where line.received_at > (select coalesce(max(received_at), '-infinity') from {{ this }})
{% endif %}

{{ config(partition_by=monthly_partitions('stock_date')) }}

{% set closing_time = "(stock.stock_date + time '21:00') at time zone 'UTC'" %}

select
    stock.stock_date,
    stock.store_id,
    product.product_key,
    stock.units_counted,
    stock.units_counted - coalesce(write_off.units_written_off, 0) as units_at_close
from {{ ref('stg_stock_counts') }} stock
left join {{ ref('int_daily_write_offs') }} write_off using (stock_date, store_id, sku)
left join {{ ref('dim_product') }} product
    on product.sku = stock.sku and {{ in_force('product', closing_time) }}

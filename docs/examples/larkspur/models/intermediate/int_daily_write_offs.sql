{{ config(materialized='ephemeral') }}

select stock_date, store_id, sku, sum(units)::int as units_written_off
from {{ ref('stg_stock_write_offs') }}
group by stock_date, store_id, sku

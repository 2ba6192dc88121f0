{{ config(materialized='ephemeral') }}

select purchase_order_line_id, sum(units) as units_delivered, max(delivered_on) as last_delivered_on
from {{ ref('stg_deliveries') }}
group by purchase_order_line_id

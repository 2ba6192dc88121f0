select counted_on as stock_date, store_id, sku, units as units_counted
from {{ source('raw', 'stock_counts') }}

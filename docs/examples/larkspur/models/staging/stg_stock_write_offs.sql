select written_off_on as stock_date, store_id, sku, units
from {{ source('raw', 'stock_write_offs') }}

select
    dbt_scd_id as product_key,
    sku,
    category,
    supplier_id,
    price as list_price,
    {{ version_period('sku') }}
from {{ ref('snp_product') }}

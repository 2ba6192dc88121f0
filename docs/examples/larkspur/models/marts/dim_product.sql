select product_key, sku, category, supplier_name, list_price, valid_from, valid_to
from {{ ref('stg_product_versions') }}
left join {{ ref('stg_suppliers') }} using (supplier_id)

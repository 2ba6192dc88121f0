select supplier_id, supplier_name, lead_days
from {{ ref('stg_suppliers') }}

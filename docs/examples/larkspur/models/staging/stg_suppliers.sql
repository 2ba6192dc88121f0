select id as supplier_id, name as supplier_name, lead_days
from {{ source('raw', 'suppliers') }}

select
    id as store_id,
    name as store_name,
    upper(country) as country_code,
    format = 'web' as is_online
from {{ source('raw', 'stores') }}

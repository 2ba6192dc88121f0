select store_id, store_name, is_online, country_code, country_name, currency, time_zone
from {{ ref('stg_stores') }}
join {{ ref('countries') }} using (country_code)

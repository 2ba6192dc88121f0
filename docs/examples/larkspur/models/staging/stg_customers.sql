select id as customer_id, lower(trim(email)) as email, joined_on
from {{ source('raw', 'loyalty_cards') }}

select customer_id, email, joined_on, extract(year from joined_on)::int as cohort
from {{ ref('stg_customers') }}

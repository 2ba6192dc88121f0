select
    dbt_scd_id as promotion_key,
    id as promotion_id,
    category,
    percent_off,
    starts_at,
    ends_at,
    {{ version_period('id') }}
from {{ ref('snp_promotion') }}

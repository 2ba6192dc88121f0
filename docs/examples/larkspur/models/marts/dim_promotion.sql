select promotion_key, promotion_id, category, percent_off, starts_at, ends_at, valid_from, valid_to
from {{ ref('stg_promotion_versions') }}

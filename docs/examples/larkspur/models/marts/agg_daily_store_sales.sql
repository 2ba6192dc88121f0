{{ config(
    materialized='incremental',
    incremental_strategy='delete+insert',
    unique_key='sale_date'
) }}

select
    sale_date,
    store_id,
    count(*) as lines,
    sum(discount) as discount,
    sum(amount) as amount,
    max(received_at) as received_at
from {{ ref('fct_sale_line') }}

{% if is_incremental() %}
-- Every day that a new line belongs to is added up again, however long ago it was.
where sale_date in (
    select sale_date
    from {{ ref('fct_sale_line') }}
    where received_at > (select coalesce(max(received_at), '-infinity') from {{ this }})
)
{% endif %}

group by sale_date, store_id

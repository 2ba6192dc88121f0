select sold_on, store_id, region, count(*) as lines, sum(revenue) as revenue, sum(margin) as margin
from {{ ref('fct_sales') }}
join {{ ref('dim_store') }} using (store_id)
group by sold_on, store_id, region

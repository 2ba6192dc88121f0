select customer_id, segment, sum(revenue) as revenue, max(sold_on) as last_bought_on
from {{ ref('fct_sales') }}
join {{ ref('dim_customer') }} using (customer_id)
where status = 'paid'
group by customer_id, segment

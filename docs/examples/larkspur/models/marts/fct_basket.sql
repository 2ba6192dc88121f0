select
    transaction_id,
    sale_date,
    store_id,
    customer_id,
    count(*) as lines,
    sum(quantity) as units,
    sum(amount) as amount
from {{ ref('fct_sale_line') }}
group by transaction_id, sale_date, store_id, customer_id

select
    store_id,
    count(*) as shelf_days,
    count(*) filter (where units_counted > 0) as in_stock_as_counted,
    count(*) filter (where units_at_close > 0) as in_stock_at_close
from {{ ref('fct_stock_daily') }}
group by store_id

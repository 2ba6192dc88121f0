with movements as (
    select sale_date as calendar_date, store_id, amount as sold, 0 as refunded
    from {{ ref('agg_daily_store_sales') }}
    union all
    select refund_date, store_id, 0, amount
    from {{ ref('fct_refund') }}
)

select
    country_code,
    quarter,
    currency,
    {{ to_major_units('sum(sold)') }} as sales,
    {{ to_major_units('sum(refunded)') }} as refunds,
    {{ to_major_units('sum(sold - refunded)') }} as net_revenue
from movements
join {{ ref('dim_store') }} using (store_id)
join {{ ref('dim_date') }} using (calendar_date)
group by country_code, quarter, currency

name: larkspur
profile: larkspur

vars:
  first_day: "2026-06-01"
  last_day: "2026-12-31"

models:
  larkspur:
    staging:
      +schema: staging
      +materialized: view
    intermediate:
      +schema: staging
      +materialized: view
    marts:
      +schema: marts
      +materialized: table
      +distribute_by: "{{ 'reference' if var('distributed', false) }}"
      fct_sale_line: &by_transaction
        +distribute_by: "{{ 'transaction_id' if var('distributed', false) }}"
      fct_basket: *by_transaction
      fct_refund: *by_transaction
      fct_stock_daily: &by_store
        +distribute_by: "{{ 'store_id' if var('distributed', false) }}"
      agg_daily_store_sales: *by_store

seeds:
  +schema: staging

snapshots:
  +schema: history
  larkspur:
    snp_product:
      +distribute_by: "{{ 'sku' if var('distributed', false) }}"

models:
  - name: agg_daily_store_sales
    description: Sales for each store and day.
    data_tests:
      - grain:
          arguments:
            columns: [sale_date, store_id]

  - name: rpt_net_revenue
    description: Sales less refunds for each country and quarter, by the shop's own calendar.
    data_tests:
      - grain:
          arguments:
            columns: [country_code, quarter]

  - name: rpt_stock_availability
    description: How often each shop had its products, before and after write-offs.
    columns:
      - name: store_id
        data_tests: [unique, not_null]

exposures:
  - name: quarterly_accounts
    type: dashboard
    owner: {name: Finance}
    depends_on:
      - ref('rpt_net_revenue')

sources:
  - name: raw
    tables: [{name: customers}, {name: products}, {name: stores}, {name: sales}]

models:
  - name: dim_customer
    columns: [{name: customer_id, data_tests: [unique, not_null]}]
  - name: dim_product
    columns: [{name: product_id, data_tests: [unique, not_null]}]
  - name: dim_store
    columns: [{name: store_id, data_tests: [unique, not_null]}]

  - name: fct_sales
    data_tests:
      - unique: {name: fct_sales_grain, arguments: {column_name: "(order_id, line_number)"}}
    columns:
      - name: sale_id
        data_tests: [unique, not_null]
      - name: customer_id
        data_tests:
          - not_null
          - relationships: {arguments: {to: ref('dim_customer'), field: customer_id}}
      - name: product_id
        data_tests:
          - not_null
          - relationships: {arguments: {to: ref('dim_product'), field: product_id}}
      - name: store_id
        data_tests:
          - not_null
          - relationships: {arguments: {to: ref('dim_store'), field: store_id}}
      - name: status
        data_tests:
          - accepted_values: {arguments: {values: [paid, returned]}}

  - name: daily_sales
    data_tests:
      - unique: {name: daily_sales_grain, arguments: {column_name: "(sold_on, store_id)"}}
  - name: customer_value
    columns: [{name: customer_id, data_tests: [unique, not_null]}]

models:
  - name: fct_sale_line
    description: A row for each line sold, with the product and promotion as they were then.
    data_tests:
      - grain:
          arguments:
            columns: [transaction_id, line_number]
    columns:
      - name: transaction_id
        description: The basket (`T…`) or the web order (`W…`).
      - name: line_number
        description: Its place on the receipt.
      - name: channel
        description: Either `till` or `web`.
      - name: store_id
        description: Each country's web shop is a store too.
      - name: sale_date
        description: By the store's own clock.
        data_tests:
          - not_null
          - relationships:
              arguments: {to: ref('dim_date'), field: calendar_date}
      - name: product_key
        data_tests:
          - not_null
          - relationships:
              arguments: {to: ref('dim_product'), field: product_key}
      - name: customer_id
        description: Null if no loyalty card was shown.
        data_tests:
          - relationships:
              arguments: {to: ref('dim_customer'), field: customer_id}
      - name: amount
        description: What the customer paid, in pence or cents.

  - name: fct_basket
    description: A row for each basket or web order.
    columns:
      - name: transaction_id
        data_tests: [unique, not_null]

  - name: fct_refund
    description: A row for each line refunded.
    data_tests:
      - grain:
          arguments:
            columns: [transaction_id, line_number]
    columns:
      - name: store_id
        data_tests:
          - not_null
          - relationships:
              arguments: {to: ref('dim_store'), field: store_id}

  - name: fct_stock_daily
    description: A row for each product that a shop carries, each day.
    data_tests:
      - grain:
          arguments:
            columns: [stock_date, store_id, product_key]
    columns:
      - name: product_key
        data_tests: [not_null]

  - name: fct_purchase_order_line
    description: A row for each line ordered, with how much of it has come.
    columns:
      - name: purchase_order_line_id
        data_tests: [unique, not_null]
      - name: supplier_id
        data_tests:
          - not_null
          - relationships:
              arguments: {to: ref('dim_supplier'), field: supplier_id}

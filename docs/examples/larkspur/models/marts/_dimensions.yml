models:
  - name: dim_date
    description: A row for each day.
    columns:
      - name: calendar_date
        data_tests: [unique, not_null]

  - name: dim_store
    description: A row for each shop, and for each country's web shop.
    columns:
      - name: store_id
        data_tests: [unique, not_null]

  - name: dim_supplier
    description: A row for each supplier.
    columns:
      - name: supplier_id
        data_tests: [unique, not_null]

  - name: dim_customer
    description: A row for each loyalty card.
    config:
      indexes:
        - {columns: [customer_id], unique: true}
    columns:
      - name: customer_id
        data_tests: [unique, not_null]

  - name: dim_product
    description: A row for each version of a product.
    data_tests:
      - versions_tile_time:
          arguments: {key: sku}
    columns:
      - name: product_key
        data_tests: [unique, not_null]

  - name: dim_promotion
    description: A row for each version of a promotion.
    data_tests:
      - versions_tile_time:
          arguments: {key: promotion_id}
    columns:
      - name: promotion_key
        data_tests: [unique, not_null]

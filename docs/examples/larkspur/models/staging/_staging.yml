models:
  - name: stg_till_sale_lines
    description: The lines of each basket, from its first upload only.

  - name: stg_web_orders
    columns:
      - name: status
        data_tests:
          - accepted_values:
              arguments:
                values: [paid, declined]

  - name: stg_refunds
    columns:
      - name: refund_id
        data_tests: [unique, not_null]

unit_tests:
  - name: basket_sent_twice_is_sold_once
    model: stg_till_sale_lines
    given:
      - input: source('raw', 'till_uploads')
        rows:
          - upload_id: 1
            basket_id: T1
            uploaded_at: "2026-07-01 10:00:00+00"
            lines: '[{"position": 1, "sku": "SKU-0007", "quantity": 2, "price": 120, "discount": 24}]'
          - upload_id: 2
            basket_id: T2
            uploaded_at: "2026-07-01 10:05:00+00"
            lines: '[{"position": 1, "sku": "SKU-0007", "quantity": 1, "price": 120, "discount": 0}]'
          - upload_id: 3
            basket_id: T1
            uploaded_at: "2026-07-02 10:00:00+00"
            lines: '[{"position": 1, "sku": "SKU-0007", "quantity": 2, "price": 120, "discount": 24}]'
    expect:
      rows:
        - {transaction_id: T1, line_number: 1, quantity: 2, discount: 24}
        - {transaction_id: T2, line_number: 1, quantity: 1, discount: 0}

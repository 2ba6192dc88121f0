sources:
  - name: raw
    description: What the source systems deliver. Money is in pence or cents.
    tables:
      - name: stores
      - name: suppliers
      - name: loyalty_cards
      - name: catalogue
        description: Replaced by a full extract every morning.
      - name: promotions
        description: Edited in place.
      - name: till_uploads
        description: >
          A basket for each row, with its lines as JSON. A till that was offline uploads up to
          three days late, and one that missed the acknowledgement sends the basket again.
      - name: web_orders
      - name: web_order_lines
      - name: refunds
      - name: stock_counts
        description: The units that each shop believes it has at the end of each day.
      - name: stock_write_offs
        description: Units that were counted but turned out to be missing.
      - name: purchase_order_lines
      - name: deliveries

snapshots:
  - name: snp_promotion
    description: Every version of a promotion. The promotions tool keeps only the latest.
    relation: source('raw', 'promotions')
    config:
      unique_key: id
      strategy: timestamp
      updated_at: updated_at
      dbt_valid_to_current: "timestamptz '9999-12-31 00:00 UTC'"

  - name: snp_product
    description: Every version of a product, dated by the first extract that showed it.
    relation: source('raw', 'catalogue')
    config:
      unique_key: sku
      strategy: check
      check_cols: [category, supplier_id, price]
      updated_at: extracted_at
      dbt_valid_to_current: "timestamptz '9999-12-31 00:00 UTC'"

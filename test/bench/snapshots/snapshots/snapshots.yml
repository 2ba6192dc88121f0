sources:
  - name: raw
    tables: [{name: accounts}]

snapshots:
  - name: by_timestamp
    relation: source('raw', 'accounts')
    config: {unique_key: id, strategy: timestamp, updated_at: updated_at}

  # Dated by updated_at and not by the clock, so that both engines write the same rows.
  - name: by_check
    relation: source('raw', 'accounts')
    config: {unique_key: id, strategy: check, check_cols: [plan, balance], updated_at: updated_at}

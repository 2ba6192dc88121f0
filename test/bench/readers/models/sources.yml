sources:
  - name: raw
    tables: [{name: accounts}]

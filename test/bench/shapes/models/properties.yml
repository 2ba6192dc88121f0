sources:
  - name: raw
    tables: [{name: survey}, {name: visitors}, {name: visits}, {name: counters}]

models:
  - name: survey
    columns:
      - {name: id, data_tests: [unique, not_null]}
      - {name: day_50, data_tests: [not_null]}
  - name: visitors
    columns:
      - {name: visitor_key, data_tests: [unique, not_null]}
      - {name: email, data_tests: [unique]}
  - name: visits
    columns:
      - {name: visit_key, data_tests: [unique, not_null]}
      - name: visitor_key
        data_tests:
          - relationships:
              arguments: {to: ref('visitors'), field: visitor_key}

name: larkspur
profile: larkspur

vars:
  first_day: "2026-06-01"
  last_day: "2026-12-31"

models:
  larkspur:
    staging:
      +schema: staging
      +materialized: view
    intermediate:
      +schema: staging
      +materialized: view
    marts:
      +schema: marts
      +materialized: table

seeds:
  +schema: staging

snapshots:
  +schema: history

name: incremental
profile: scratch

models:
  +materialized: incremental

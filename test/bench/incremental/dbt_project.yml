name: incremental
profile: bench

models:
  +materialized: incremental

name: star
profile: bench

models:
  +materialized: table

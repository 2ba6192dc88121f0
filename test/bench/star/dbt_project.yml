name: star
profile: scratch

models:
  +materialized: table

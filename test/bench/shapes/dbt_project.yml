name: shapes
profile: scratch
models:
  shapes:
    +materialized: table

select visit_key, visitor_key, path from {{ source('raw', 'visits') }}

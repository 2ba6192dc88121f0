select visitor_key, lower(email) as email from {{ source('raw', 'visitors') }}

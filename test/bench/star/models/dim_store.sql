select id as store_id, name, region from {{ source('raw', 'stores') }}

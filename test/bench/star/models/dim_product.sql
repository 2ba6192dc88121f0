select id as product_id, name, category, cost from {{ source('raw', 'products') }}

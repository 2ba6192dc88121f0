select * from {{ source('raw', 'survey') }}

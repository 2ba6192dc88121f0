{{ config(materialized='table', indexes=[{'columns': ['id'], 'unique': true}]) }}
select * from {{ source('raw', 'accounts') }}

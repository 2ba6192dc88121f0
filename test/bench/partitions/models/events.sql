{# The first build appends everything at once, which spares both engines hundreds of batches. #}
{{ config(
    materialized='incremental',
    incremental_strategy=var('strategy', 'microbatch'),
    unique_key=['id', 'happened_on'],
    event_time='happened_on',
    batch_size='day',
    begin='2026-01-01',
    partition_by={'method': 'range', 'field': 'happened_on', 'granularity': 'day'}
) }}
select * from {{ source('raw', 'events') }}

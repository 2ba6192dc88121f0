{{ config(
    incremental_strategy='microbatch',
    unique_key='id',
    event_time='placed_at',
    batch_size='day',
    begin='2026-06-01'
) }}
select * from {{ source('raw', 'orders') }}

{{ config(incremental_strategy='merge', unique_key='id') }}
{{ changed_orders() }}

{{ config(incremental_strategy='append') }}
{{ changed_orders() }}

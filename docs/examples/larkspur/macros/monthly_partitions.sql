{# For partition_by: a partition for each month if the var "partitioned" is on, else a plain table. #}
{% macro monthly_partitions(column) %}
    {% set scheme = {'method': 'range', 'field': column, 'granularity': 'month'} %}
    {{ return(scheme if var('partitioned', false) else none) }}
{% endmacro %}

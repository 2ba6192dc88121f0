{# Pence or cents, as pounds or euros. #}
{% macro to_major_units(amount) -%}
    round(({{ amount }}) / 100.0, 2)
{%- endmacro %}

{# The date on the shop's own wall at that moment. #}
{% macro local_date(moment, time_zone) -%}
    ({{ moment }} at time zone {{ time_zone }})::date
{%- endmacro %}

{# Portable names of types, and casts. #}

{% macro type_string() %}
  {% do return(adapter.dispatch('type_string', 'dbt')()) %}
{% endmacro %}

{% macro default__type_string() -%}
  TEXT
{%- endmacro %}

{% macro type_timestamp() %}
  {% do return(adapter.dispatch('type_timestamp', 'dbt')()) %}
{% endmacro %}

{% macro default__type_timestamp() -%}
  timestamp
{%- endmacro %}

{% macro type_float() %}
  {% do return(adapter.dispatch('type_float', 'dbt')()) %}
{% endmacro %}

{% macro default__type_float() -%}
  float
{%- endmacro %}

{% macro type_numeric() %}
  {% do return(adapter.dispatch('type_numeric', 'dbt')()) %}
{% endmacro %}

{% macro default__type_numeric() -%}
  numeric(28,6)
{%- endmacro %}

{% macro type_bigint() %}
  {% do return(adapter.dispatch('type_bigint', 'dbt')()) %}
{% endmacro %}

{% macro default__type_bigint() -%}
  bigint
{%- endmacro %}

{% macro type_int() %}
  {% do return(adapter.dispatch('type_int', 'dbt')()) %}
{% endmacro %}

{% macro default__type_int() -%}
  integer
{%- endmacro %}

{% macro type_boolean() %}
  {% do return(adapter.dispatch('type_boolean', 'dbt')()) %}
{% endmacro %}

{% macro default__type_boolean() -%}
  boolean
{%- endmacro %}

{% macro cast(field, type) %}
  {% do return(adapter.dispatch('cast', 'dbt')(field, type)) %}
{% endmacro %}

{% macro default__cast(field, type) %}
  cast({{ field }} as {{ type }})
{% endmacro %}

{% macro safe_cast(field, type) %}
  {% do return(adapter.dispatch('safe_cast', 'dbt')(field, type)) %}
{% endmacro %}

{% macro default__safe_cast(field, type) %}
  cast({{ field }} as {{ type }})
{% endmacro %}

{% macro cast_bool_to_text(field) %}
  {% do return(adapter.dispatch('cast_bool_to_text', 'dbt')(field)) %}
{% endmacro %}

{% macro default__cast_bool_to_text(field) %}
  cast({{ field }} as TEXT)
{% endmacro %}

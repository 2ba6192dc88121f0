{# Portable SQL for aggregates, arrays, comparisons and sets of rows. #}

{% macro any_value(expression) %}
  {% do return(adapter.dispatch('any_value', 'dbt')(expression)) %}
{% endmacro %}

{% macro postgres__any_value(expression) -%}
  min({{ expression }})
{%- endmacro %}

{% macro bool_or(expression) %}
  {% do return(adapter.dispatch('bool_or', 'dbt')(expression)) %}
{% endmacro %}

{% macro default__bool_or(expression) -%}
  bool_or({{ expression }})
{%- endmacro %}

{% macro listagg(measure, delimiter_text="','", order_by_clause=none, limit_num=none) %}
  {% do return(adapter.dispatch('listagg', 'dbt')(measure, delimiter_text, order_by_clause, limit_num)) %}
{% endmacro %}

{% macro postgres__listagg(measure, delimiter_text="','", order_by_clause=none, limit_num=none) -%}
  {% set ordering = order_by_clause or '' -%}
  {% if limit_num -%}
    array_to_string((array_agg({{ measure }} {{ ordering }}))[1:{{ limit_num }}], {{ delimiter_text }})
  {%- else -%}
    string_agg({{ measure }}, {{ delimiter_text }} {{ ordering }})
  {%- endif %}
{%- endmacro %}

{% macro array_construct(inputs=[], data_type='integer') %}
  {% do return(adapter.dispatch('array_construct', 'dbt')(inputs, data_type)) %}
{% endmacro %}

{% macro default__array_construct(inputs=[], data_type='integer') -%}
  array[{{ inputs | join(', ') }}]{{ '::' ~ data_type ~ '[]' if inputs | length == 0 }}
{%- endmacro %}

{% macro array_append(array, new_element) %}
  {% do return(adapter.dispatch('array_append', 'dbt')(array, new_element)) %}
{% endmacro %}

{% macro default__array_append(array, new_element) -%}
  array_append({{ array }}, {{ new_element }})
{%- endmacro %}

{% macro array_concat(array_1, array_2) %}
  {% do return(adapter.dispatch('array_concat', 'dbt')(array_1, array_2)) %}
{% endmacro %}

{% macro default__array_concat(array_1, array_2) -%}
  array_cat({{ array_1 }}, {{ array_2 }})
{%- endmacro %}

{% macro equals(expr1, expr2) %}
  {% do return(adapter.dispatch('equals', 'dbt')(expr1, expr2)) %}
{% endmacro %}

{% macro postgres__equals(expr1, expr2) -%}
  ({{ expr1 }} {{ 'is not distinct from' if adapter.behavior.enable_truthy_nulls_equals_macro else '=' }} {{ expr2 }})
{%- endmacro %}

{% macro except() %}
  {% do return(adapter.dispatch('except', 'dbt')()) %}
{% endmacro %}

{% macro default__except() %}
  except
{% endmacro %}

{% macro intersect() %}
  {% do return(adapter.dispatch('intersect', 'dbt')()) %}
{% endmacro %}

{% macro default__intersect() %}
  intersect
{% endmacro %}

{% macro get_powers_of_two(upper_bound) %}
  {% do return(adapter.dispatch('get_powers_of_two', 'dbt')(upper_bound)) %}
{% endmacro %}

{% macro default__get_powers_of_two(upper_bound) %}
  {% if upper_bound <= 0 %}
    {% do exceptions.raise_compiler_error('upper bound must be positive') %}
  {% endif %}
  {% for exponent in range(1, 100) if 2 ** exponent >= upper_bound %}
    {% do return(exponent) %}
  {% endfor %}
{% endmacro %}

{% macro generate_series(upper_bound) %}
  {% do return(adapter.dispatch('generate_series', 'dbt')(upper_bound)) %}
{% endmacro %}

{# The numbers are floats, as they are in dbt. #}
{% macro default__generate_series(upper_bound) %}
  {% do dbt.get_powers_of_two(upper_bound) %}
  select step::double precision as generated_number
  from pg_catalog.generate_series(1, {{ upper_bound | int }}) as step
{% endmacro %}

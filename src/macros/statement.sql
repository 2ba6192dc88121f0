{# Running SQL from a template. #}

{% macro statement(name=none, fetch_result=false, auto_begin=true, language='sql') -%}
  {% if language != 'sql' and execute -%}
    {% do exceptions.raise_not_implemented('a statement in ' ~ language ~ ' is not supported') %}
  {%- elif execute -%}
    {% set outcome = adapter.execute(caller(), auto_begin, fetch_result) -%}
    {{ store_result(name, *outcome) if name is not none }}
  {%- endif %}
{%- endmacro %}

{% macro noop_statement(name=none, message=none, code=none, rows_affected=none, res=none) -%}
  {% do caller() -%}
  {{ store_raw_result(name, message, code, rows_affected, res) if name is not none }}
{%- endmacro %}

{# While parsing, this gives an undefined value, on which anything may be called. #}
{% macro run_query(sql) %}
  {% call statement('run_query_statement', fetch_result=true, auto_begin=false) %}{{ sql }}{% endcall %}
  {% do return(load_result('run_query_statement').table) %}
{% endmacro %}

{% macro validate_sql(sql) %}
  {% do return(adapter.dispatch('validate_sql', 'dbt')(sql)) %}
{% endmacro %}

{% macro default__validate_sql(sql) %}
  {% call statement('validate_sql') %}explain {{ sql }}{% endcall %}
  {% do return(load_result('validate_sql')) %}
{% endmacro %}

{% macro get_limit_subquery_sql(sql, limit) %}
  {% do return(adapter.dispatch('get_limit_sql', 'dbt')(sql, limit)) %}
{% endmacro %}

{% macro default__get_limit_sql(sql, limit) %}
{{ sql }}
{{ 'limit ' ~ limit if limit is not none }}
{% endmacro %}

{% macro get_show_sql(compiled_code, sql_header, limit) -%}
{{ sql_header or '' }}
{{ get_limit_subquery_sql(compiled_code, limit) }}
{% endmacro %}

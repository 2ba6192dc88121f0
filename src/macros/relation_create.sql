{# SQL that creates tables and views. #}

{% macro get_create_table_as_sql(temporary, relation, sql) %}
  {% do return(adapter.dispatch('get_create_table_as_sql', 'dbt')(temporary, relation, sql)) %}
{% endmacro %}

{% macro default__get_create_table_as_sql(temporary, relation, sql) %}
  {% do return(create_table_as(temporary, relation, sql)) %}
{% endmacro %}

{% macro create_table_as(temporary, relation, compiled_code, language='sql') %}
  {% if language != 'sql' %}
    {% do exceptions.raise_not_implemented('a model in ' ~ language ~ ' is not supported') %}
  {% endif %}
  {% do return(adapter.dispatch('create_table_as', 'dbt')(temporary, relation, compiled_code)) %}
{% endmacro %}

{% macro postgres__create_table_as(temporary, relation, sql) %}
  {%- set persistence = 'temporary' if temporary else 'unlogged' if config.get('unlogged') %}
  {%- set has_contract = dbt.xform_check_contract(sql) %}
  {{ config.get('sql_header') or '' }}
  create {{ persistence }} table {{ relation.render() }}
  {%- if has_contract and not temporary %} {{ get_table_columns_and_constraints() }};
  insert into {{ relation.render() }} ({{ adapter.dispatch('get_column_names', 'dbt')() }})
  {{ get_select_subquery(sql) }};
  {%- else %} as (
    {{ sql }}
  );
  {%- endif %}
{% endmacro %}

{% macro default__create_table_as(temporary, relation, sql) %}
  {% set name = relation.include(database=false, schema=false) if temporary else relation %}
  {% do return(dbt.postgres__create_table_as(temporary, name, sql)) %}
{% endmacro %}

{% macro xform_define_view(verb, relation, sql) %}
  {%- do dbt.xform_check_contract(sql) %}
  {{ config.get('sql_header') or '' }}
  {{ verb }} view {{ relation.render() }} as (
    {{ sql }}
  );
{% endmacro %}

{% macro get_create_view_as_sql(relation, sql) %}
  {% do return(adapter.dispatch('get_create_view_as_sql', 'dbt')(relation, sql)) %}
{% endmacro %}

{% macro default__get_create_view_as_sql(relation, sql) %}
  {% do return(create_view_as(relation, sql)) %}
{% endmacro %}

{% macro create_view_as(relation, sql) %}
  {% do return(adapter.dispatch('create_view_as', 'dbt')(relation, sql)) %}
{% endmacro %}

{% macro default__create_view_as(relation, sql) %}
  {% do return(dbt.xform_define_view('create', relation, sql)) %}
{% endmacro %}

{% macro get_replace_view_sql(relation, sql) %}
  {% do return(adapter.dispatch('get_replace_view_sql', 'dbt')(relation, sql)) %}
{% endmacro %}

{% macro postgres__get_replace_view_sql(relation, sql) %}
  {% do adapter.require_built(relation, 'replace') %}
  {% do return(dbt.xform_define_view('create or replace', relation, sql)) %}
{% endmacro %}

{% macro get_create_materialized_view_as_sql(relation, sql) %}
  {% do return(adapter.dispatch('get_create_materialized_view_as_sql', 'dbt')(relation, sql)) %}
{% endmacro %}

{% macro postgres__get_create_materialized_view_as_sql(relation, sql) %}
  create materialized view if not exists {{ relation.render() }} as (
    {{ sql }}
  )
  {%- for index in config.get('indexes') or [] %};
  {{ get_create_index_sql(relation, index) }}
  {%- endfor %}
{% endmacro %}

{% macro refresh_materialized_view(relation) %}
  {% do return(adapter.dispatch('refresh_materialized_view', 'dbt')(relation)) %}
{% endmacro %}

{% macro postgres__refresh_materialized_view(relation) %}
  refresh materialized view {{ relation.render() }}
{% endmacro %}

{% macro get_create_sql(relation, sql) %}
  {% do return(adapter.dispatch('get_create_sql', 'dbt')(relation, sql)) %}
{% endmacro %}

{% macro default__get_create_sql(relation, sql) %}
  {% if relation.is_table %}
    {% do return(get_create_table_as_sql(false, relation, sql)) %}
  {% elif relation.is_view %}
    {% do return(get_create_view_as_sql(relation, sql)) %}
  {% elif relation.is_materialized_view %}
    {% do return(get_create_materialized_view_as_sql(relation, sql)) %}
  {% endif %}
  {% do exceptions.raise_compiler_error('cannot create a relation of type ' ~ relation.type) %}
{% endmacro %}

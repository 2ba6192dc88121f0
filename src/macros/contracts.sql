{# Contracts, for materializations that are written as macros. #}

{# Whether the model has an enforced contract. Raises if the query breaks it. #}
{% macro xform_check_contract(sql) %}
  {% set enforced = (config.get('contract') or {}).get('enforced', false) %}
  {% if enforced %}
    {% do get_assert_columns_equivalent(sql) %}
  {% endif %}
  {% do return(enforced) %}
{% endmacro %}

{% macro xform_declared_name(column) -%}
  {{ adapter.quote(column.name) if column.get('quote') else column.name }}
{%- endmacro %}

{% macro default__get_column_names() -%}
  {% for declared in model.columns.values() -%}
    {{ dbt.xform_declared_name(declared) }}{{ ', ' if not loop.last }}
  {%- endfor %}
{%- endmacro %}

{% macro get_select_subquery(sql) %}
  {% do return(adapter.dispatch('get_select_subquery', 'dbt')(sql)) %}
{% endmacro %}

{% macro default__get_select_subquery(sql) %}
  select {{ adapter.dispatch('get_column_names', 'dbt')() }}
  from (
    {{ sql }}
  ) as model_subq
{% endmacro %}

{% macro get_table_columns_and_constraints() %}
  {% do return(adapter.dispatch('get_table_columns_and_constraints', 'dbt')()) %}
{% endmacro %}

{% macro default__get_table_columns_and_constraints() %}
  {% do return(table_columns_and_constraints()) %}
{% endmacro %}

{% macro table_columns_and_constraints() %}
  {%- set definitions = adapter.render_raw_columns_constraints(model.columns) %}
  ({{ (definitions + adapter.render_raw_model_constraints(model.constraints)) | join(',\n') }})
{% endmacro %}

{% macro get_empty_schema_sql(columns) %}
  {% do return(adapter.dispatch('get_empty_schema_sql', 'dbt')(columns)) %}
{% endmacro %}

{% macro default__get_empty_schema_sql(columns) %}
  {%- set untyped = columns.values() | rejectattr('data_type') | map(attribute='name') | list %}
  {%- do exceptions.column_type_missing(untyped) if untyped %}
  select
  {%- for declared in columns.values() %}
    {{ cast('null', declared.data_type) }} as {{ dbt.xform_declared_name(declared) }}{{ ',' if not loop.last }}
  {%- endfor %}
{% endmacro %}

{% macro default__format_column(column) %}
  {% do return({'name': column.name, 'data_type': column.dtype, 'formatted': column.name | lower ~ ' ' ~ column.dtype}) %}
{% endmacro %}

{% macro format_columns(columns) %}
  {% set descriptions = [] %}
  {% for described in columns %}
    {% do descriptions.append(adapter.dispatch('format_column', 'dbt')(described)) %}
  {% endfor %}
  {% do return(descriptions) %}
{% endmacro %}

{% macro get_assert_columns_equivalent(sql) %}
  {% do return(adapter.dispatch('get_assert_columns_equivalent', 'dbt')(sql)) %}
{% endmacro %}

{% macro default__get_assert_columns_equivalent(sql) %}
  {% do return(assert_columns_equivalent(sql)) %}
{% endmacro %}

{% macro assert_columns_equivalent(sql) %}
  {% set promised = format_columns(get_column_schema_from_query(get_empty_schema_sql(model.columns))) %}
  {% set returned = format_columns(get_column_schema_from_query(sql, config.get('sql_header'))) %}
  {% if promised | sort(attribute='name') != returned | sort(attribute='name') %}
    {% do exceptions.raise_contract_error(promised, returned) %}
  {% endif %}
{% endmacro %}

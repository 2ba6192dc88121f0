{# The columns of relations and queries, and changes to them. #}

{% macro get_columns_in_relation(relation) %}
  {% do return(adapter.dispatch('get_columns_in_relation', 'dbt')(relation)) %}
{% endmacro %}

{% macro postgres__get_columns_in_relation(relation) %}
  {% do return(adapter.read_columns(relation)) %}
{% endmacro %}

{% macro get_columns_for_unit_tests(relation) %}
  {% do return(adapter.dispatch('get_columns_for_unit_tests', 'dbt')(relation)) %}
{% endmacro %}

{% macro default__get_columns_for_unit_tests(relation) %}
  {% do return(adapter.get_columns_in_relation(relation)) %}
{% endmacro %}

{% macro sql_convert_columns_in_relation(table) %}
  {% set converted = [] %}
  {% for description in table %}
    {% do converted.append(api.Column(*description)) %}
  {% endfor %}
  {% do return(converted) %}
{% endmacro %}

{% macro get_list_of_column_names(columns) %}
  {% do return(columns | map(attribute='name') | list) %}
{% endmacro %}

{% macro get_empty_subquery_sql(select_sql, select_sql_header=none) %}
  {% do return(adapter.dispatch('get_empty_subquery_sql', 'dbt')(select_sql, select_sql_header)) %}
{% endmacro %}

{% macro default__get_empty_subquery_sql(select_sql, select_sql_header=none) %}
  {{ select_sql_header or '' }}
  select * from (
    {{ select_sql }}
  ) as __dbt_sbq
  limit 0
{% endmacro %}

{% macro get_column_schema_from_query(select_sql, select_sql_header=none) %}
  {% do return(adapter.get_column_schema_from_query(get_empty_subquery_sql(select_sql, select_sql_header))) %}
{% endmacro %}

{% macro get_columns_in_query(select_sql) %}
  {% do return(adapter.dispatch('get_columns_in_query', 'dbt')(select_sql)) %}
{% endmacro %}

{% macro default__get_columns_in_query(select_sql) %}
  {% do return(get_list_of_column_names(get_column_schema_from_query(select_sql))) %}
{% endmacro %}

{% macro alter_column_type(relation, column_name, new_column_type) %}
  {% do return(adapter.dispatch('alter_column_type', 'dbt')(relation, column_name, new_column_type)) %}
{% endmacro %}

{% macro default__alter_column_type(relation, column_name, new_column_type) %}
  {% call statement('alter_column_type') %}
    alter table {{ relation.render() }} alter column {{ adapter.quote(column_name) }} type {{ new_column_type }}
  {% endcall %}
{% endmacro %}

{% macro alter_relation_add_remove_columns(relation, add_columns=none, remove_columns=none) %}
  {% do return(adapter.dispatch('alter_relation_add_remove_columns', 'dbt')(relation, add_columns, remove_columns)) %}
{% endmacro %}

{% macro default__alter_relation_add_remove_columns(relation, add_columns=none, remove_columns=none) %}
  {% set changes = [] %}
  {% for added in add_columns or [] %}
    {% do changes.append('add column ' ~ added.quoted ~ ' ' ~ added.expanded_data_type) %}
  {% endfor %}
  {% for removed in remove_columns or [] %}
    {% do adapter.require_built(relation, 'remove columns from') %}
    {% do changes.append('drop column ' ~ removed.quoted) %}
  {% endfor %}
  {% if changes %}
    {% do run_query('alter table ' ~ relation.render() ~ ' ' ~ changes | join(', ')) %}
  {% endif %}
{% endmacro %}

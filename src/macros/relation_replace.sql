{# Renaming relations, and putting a new one in the place of an old one. #}

{% macro xform_rename_sql(kind, relation, new_name) -%}
  {% do adapter.require_built(relation, 'rename') -%}
  alter {{ kind }} {{ relation.render() }} rename to {{ new_name }}
{%- endmacro %}

{% macro rename_relation(from_relation, to_relation) %}
  {% do return(adapter.dispatch('rename_relation', 'dbt')(from_relation, to_relation)) %}
{% endmacro %}

{% macro default__rename_relation(from_relation, to_relation) %}
  {% set new_name = adapter.quote_as_configured(to_relation.identifier, 'identifier') %}
  {% call statement('rename_relation') %}{{ dbt.xform_rename_sql('table', from_relation, new_name) }}{% endcall %}
{% endmacro %}

{% macro get_rename_table_sql(relation, new_name) %}
  {% do return(adapter.dispatch('get_rename_table_sql', 'dbt')(relation, new_name)) %}
{% endmacro %}

{% macro postgres__get_rename_table_sql(relation, new_name) %}
  {% do return(dbt.xform_rename_sql('table', relation, new_name)) %}
{% endmacro %}

{% macro get_rename_view_sql(relation, new_name) %}
  {% do return(adapter.dispatch('get_rename_view_sql', 'dbt')(relation, new_name)) %}
{% endmacro %}

{% macro postgres__get_rename_view_sql(relation, new_name) %}
  {% do return(dbt.xform_rename_sql('view', relation, new_name)) %}
{% endmacro %}

{% macro get_rename_materialized_view_sql(relation, new_name) %}
  {% do return(adapter.dispatch('get_rename_materialized_view_sql', 'dbt')(relation, new_name)) %}
{% endmacro %}

{% macro postgres__get_rename_materialized_view_sql(relation, new_name) %}
  {% do return(dbt.xform_rename_sql('materialized view', relation, new_name)) %}
{% endmacro %}

{% macro get_rename_sql(relation, new_name) %}
  {% do return(adapter.dispatch('get_rename_sql', 'dbt')(relation, new_name)) %}
{% endmacro %}

{% macro default__get_rename_sql(relation, new_name) %}
  {% set by_type = {'view': get_rename_view_sql, 'materialized_view': get_rename_materialized_view_sql} %}
  {% do return(by_type.get(relation.type, get_rename_table_sql)(relation, new_name)) %}
{% endmacro %}

{% macro get_create_intermediate_sql(relation, sql) %}
  {% do return(adapter.dispatch('get_create_intermediate_sql', 'dbt')(relation, sql)) %}
{% endmacro %}

{% macro default__get_create_intermediate_sql(relation, sql) %}
  {%- set intermediate = make_intermediate_relation(relation) %}
  {{ get_drop_sql(intermediate) }};
  {{ get_create_sql(intermediate, sql) }}
{% endmacro %}

{% macro get_rename_intermediate_sql(relation) %}
  {% do return(adapter.dispatch('get_rename_intermediate_sql', 'dbt')(relation)) %}
{% endmacro %}

{% macro default__get_rename_intermediate_sql(relation) %}
  {% set name = adapter.quote_as_configured(relation.identifier, 'identifier') %}
  {% do return(get_rename_sql(make_intermediate_relation(relation), name)) %}
{% endmacro %}

{% macro get_create_backup_sql(relation) %}
  {% do return(adapter.dispatch('get_create_backup_sql', 'dbt')(relation)) %}
{% endmacro %}

{% macro default__get_create_backup_sql(relation) %}
  {%- set backup = make_backup_relation(relation, relation.type) %}
  {{ get_drop_sql(backup) }};
  {{ get_rename_sql(relation, adapter.quote_as_configured(backup.identifier, 'identifier')) }}
{% endmacro %}

{% macro get_drop_backup_sql(relation) %}
  {% do return(adapter.dispatch('get_drop_backup_sql', 'dbt')(relation)) %}
{% endmacro %}

{% macro default__get_drop_backup_sql(relation) %}
  {% do return(get_drop_sql(make_backup_relation(relation, relation.type))) %}
{% endmacro %}

{% macro get_replace_sql(existing_relation, target_relation, sql) %}
  {% do return(adapter.dispatch('get_replace_sql', 'dbt')(existing_relation, target_relation, sql)) %}
{% endmacro %}

{% macro default__get_replace_sql(existing_relation, target_relation, sql) %}
  {% if existing_relation.is_view and target_relation.is_view %}
    {{ get_replace_view_sql(target_relation, sql) }}
  {% else %}
    {{ get_create_intermediate_sql(target_relation, sql) }};
    {{ get_create_backup_sql(existing_relation) }};
    {{ get_rename_intermediate_sql(target_relation) }};
    {{ get_drop_backup_sql(existing_relation) }}
  {% endif %}
{% endmacro %}

{% macro get_replace_table_sql(relation, sql) %}
  {% do return(adapter.dispatch('get_replace_table_sql', 'dbt')(relation, sql)) %}
{% endmacro %}

{% macro postgres__get_replace_table_sql(relation, sql) %}
  {% do return(get_replace_sql(relation, relation, sql)) %}
{% endmacro %}

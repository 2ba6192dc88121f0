{# What the command and the node's config ask for. #}

{% macro xform_config_or_flag(key, flag) %}
  {% set setting = config.get(key) %}
  {% do return(flag if setting is none else setting) %}
{% endmacro %}

{% macro should_full_refresh() %}
  {% do return(dbt.xform_config_or_flag('full_refresh', flags.FULL_REFRESH)) %}
{% endmacro %}

{% macro should_store_failures() %}
  {% do return(dbt.xform_config_or_flag('store_failures', flags.STORE_FAILURES)) %}
{% endmacro %}

{% macro is_incremental() %}
  {% if not execute or config.get('materialized') != 'incremental' or should_full_refresh() %}
    {% do return(false) %}
  {% endif %}
  {% set existing = load_cached_relation(this) %}
  {% do return(existing is not none and existing.is_table) %}
{% endmacro %}

{% macro set_sql_header(config) -%}
  {{ config.set('sql_header', caller()) }}
{%- endmacro %}

{% macro is_core_v2() %}
  {% do return(dbt_version.startswith('2.')) %}
{% endmacro %}

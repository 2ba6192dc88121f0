{# Data tests as dbt runs them, for a project that wraps the materialization or overrides these. #}

{% macro get_test_sql(main_sql, fail_calc, warn_if, error_if, limit) %}
  {% do return(adapter.dispatch('get_test_sql', 'dbt')(main_sql, fail_calc, warn_if, error_if, limit)) %}
{% endmacro %}

{% macro default__get_test_sql(main_sql, fail_calc, warn_if, error_if, limit) %}
  select
    {{ fail_calc }} as failures,
    {{ fail_calc }} {{ warn_if }} as should_warn,
    {{ fail_calc }} {{ error_if }} as should_error
  from (
    {{ get_limit_subquery_sql(main_sql, limit) }}
  ) dbt_internal_test
{% endmacro %}

{% materialization test, default %}
  {% set header = config.get('sql_header') or '' if flags.REQUIRE_SQL_HEADER_IN_TEST_CONFIGS else '' %}
  {% set failing = get_limit_subquery_sql(sql, config.get('limit')) %}
  {% set stored = [] %}

  {% if should_store_failures() %}
    {% set relation = this.incorporate(type=config.get('store_failures_as') or 'table') %}
    {% do drop_relation_if_exists(load_cached_relation(relation)) %}
    {% call statement() %}{{ get_create_sql(relation, failing) }}{% endcall %}
    {% do adapter.commit() %}
    {% do stored.append(relation) %}
    {% set failing = 'select * from ' ~ relation %}
  {% endif %}

  {% call statement('main', fetch_result=true) %}
    {{ header }}
    {{ get_test_sql(failing, config.get('fail_calc'), config.get('warn_if'), config.get('error_if'), none) }}
  {% endcall %}
  {% do return({'relations': stored}) %}
{% endmaterialization %}

{# SQL functions. #}

{% macro formatted_scalar_function_args_sql() %}
  {% do return(adapter.dispatch('formatted_scalar_function_args_sql', 'dbt')()) %}
{% endmacro %}

{% macro postgres__formatted_scalar_function_args_sql() -%}
  {% for argument in model.arguments -%}
    {{ argument.name }} {{ argument.data_type }}
    {{- ' default ' ~ argument.default_value if argument.get('default_value') is not none }}
    {{- ', ' if not loop.last }}
  {%- endfor %}
{%- endmacro %}

{% macro scalar_function_volatility_sql() %}
  {% do return(adapter.dispatch('scalar_function_volatility_sql', 'dbt')()) %}
{% endmacro %}

{% macro default__scalar_function_volatility_sql() -%}
  {{ {'deterministic': 'immutable', 'stable': 'stable'}.get(config.get('volatility'), 'volatile') }}
{%- endmacro %}

{% macro scalar_function_create_replace_signature_sql(target_relation) %}
  {% do return(adapter.dispatch('scalar_function_create_replace_signature_sql', 'dbt')(target_relation)) %}
{% endmacro %}

{% macro default__scalar_function_create_replace_signature_sql(target_relation) %}
  create or replace function {{ target_relation.render() }} ({{ formatted_scalar_function_args_sql() }})
  returns {{ model.returns.data_type }} {{ scalar_function_volatility_sql() }} as
{% endmacro %}

{% macro scalar_function_body_sql() %}
  {% do return(adapter.dispatch('scalar_function_body_sql', 'dbt')()) %}
{% endmacro %}

{% macro default__scalar_function_body_sql() %}
  {%- set delimiter = '$body_' ~ local_md5(model.compiled_code) ~ '$' %}
  {{ delimiter }}{{ model.compiled_code }}{{ delimiter }} language sql
{% endmacro %}

{% macro scalar_function_sql(target_relation) %}
  {% do return(adapter.dispatch('scalar_function_sql', 'dbt')(target_relation)) %}
{% endmacro %}

{% macro default__scalar_function_sql(target_relation) %}
  {{ scalar_function_create_replace_signature_sql(target_relation) }} {{ scalar_function_body_sql() }};
{% endmacro %}

{% macro function_execute_build_sql(build_sql, existing_relation, target_relation) %}
  {% do return(adapter.dispatch('function_execute_build_sql', 'dbt')(build_sql, existing_relation, target_relation)) %}
{% endmacro %}

{% macro default__function_execute_build_sql(build_sql, existing_relation, target_relation) %}
  {% call statement('main') %}{{ build_sql }}{% endcall %}
  {% set signature = 'function ' ~ target_relation.render() ~ ' (' ~ model.arguments | join(', ', 'data_type') ~ ')' %}
  {% for privilege, roles in (config.get('grants') or {}).items() if roles %}
    {% do run_query('grant ' ~ privilege ~ ' on ' ~ signature ~ ' to ' ~ roles | join(', ')) %}
  {% endfor %}
  {% if config.persist_relation_docs() and model.description %}
    {% do run_query('comment on ' ~ signature ~ ' is ' ~ postgres_escape_comment(model.description)) %}
  {% endif %}
{% endmacro %}

{% materialization function, default %}
  {% set relation = this.incorporate(type='function') %}
  {% set kind = config.get('type') or 'scalar' %}
  {% set define = adapter.dispatch(kind ~ '_function_' ~ model.get('language', 'sql'), 'dbt') %}
  {% do run_hooks(pre_hooks, inside_transaction=false) %}
  {% do run_hooks(pre_hooks) %}
  {% do function_execute_build_sql(define(relation), none, relation) %}
  {% do run_hooks(post_hooks) %}
  {% do run_hooks(post_hooks, inside_transaction=false) %}
  {% do return({'relations': [relation]}) %}
{% endmaterialization %}

{# Grants, for materializations that are written as macros and for projects that override these. #}

{% macro copy_grants() %}
  {% do return(adapter.dispatch('copy_grants', 'dbt')()) %}
{% endmacro %}

{% macro postgres__copy_grants() %}
  {% do return(false) %}
{% endmacro %}

{% macro support_multiple_grantees_per_dcl_statement() %}
  {% do return(adapter.dispatch('support_multiple_grantees_per_dcl_statement', 'dbt')()) %}
{% endmacro %}

{% macro default__support_multiple_grantees_per_dcl_statement() %}
  {% do return(true) %}
{% endmacro %}

{% macro should_revoke(existing_relation, full_refresh_mode=true) %}
  {% do return((copy_grants() if full_refresh_mode else true) if existing_relation else false) %}
{% endmacro %}

{% macro get_show_grant_sql(relation) %}
  {% do return(adapter.dispatch('get_show_grant_sql', 'dbt')(relation)) %}
{% endmacro %}

{% macro postgres__get_show_grant_sql(relation) %}
  select coalesce(rolname, 'PUBLIC') as grantee, privilege_type
  from pg_catalog.pg_class
  cross join pg_catalog.aclexplode(relacl) as acl
  left join pg_catalog.pg_roles on pg_roles.oid = acl.grantee
  where pg_class.oid = pg_catalog.to_regclass({{ dbt.xform_literal(relation.render()) }})
    and acl.grantor = relowner
    and acl.grantee <> relowner
{% endmacro %}

{% macro get_grant_sql(relation, privilege, grantees) %}
  {% do return(adapter.dispatch('get_grant_sql', 'dbt')(relation, privilege, grantees)) %}
{% endmacro %}

{% macro default__get_grant_sql(relation, privilege, grantees) -%}
  grant {{ privilege }} on {{ relation.render() }} to {{ grantees | join(', ') }}
{%- endmacro %}

{% macro get_revoke_sql(relation, privilege, grantees) %}
  {% do return(adapter.dispatch('get_revoke_sql', 'dbt')(relation, privilege, grantees)) %}
{% endmacro %}

{% macro default__get_revoke_sql(relation, privilege, grantees) -%}
  revoke {{ privilege }} on {{ relation.render() }} from
  {%- for role in grantees %} {{ role if role == 'PUBLIC' else adapter.quote(role) }}{{ ',' if not loop.last }}
  {%- endfor %}
{%- endmacro %}

{% macro get_dcl_statement_list(relation, grant_config, get_dcl_macro) %}
  {% do return(adapter.dispatch('get_dcl_statement_list', 'dbt')(relation, grant_config, get_dcl_macro)) %}
{% endmacro %}

{% macro default__get_dcl_statement_list(relation, grant_config, get_dcl_macro) %}
  {% set statements = [] %}
  {% for privilege, roles in grant_config.items() if roles %}
    {% for group in roles | batch(roles | length if support_multiple_grantees_per_dcl_statement() else 1) %}
      {% do statements.append(get_dcl_macro(relation, privilege, group)) %}
    {% endfor %}
  {% endfor %}
  {% do return(statements) %}
{% endmacro %}

{% macro call_dcl_statements(dcl_statement_list) %}
  {% do return(adapter.dispatch('call_dcl_statements', 'dbt')(dcl_statement_list)) %}
{% endmacro %}

{% macro default__call_dcl_statements(dcl_statement_list) %}
  {% call statement('grants') %}{{ dcl_statement_list | join(';\n') }}{% endcall %}
{% endmacro %}

{% macro apply_grants(relation, grant_config, should_revoke=true) %}
  {% do return(adapter.dispatch('apply_grants', 'dbt')(relation, grant_config, should_revoke)) %}
{% endmacro %}

{% macro default__apply_grants(relation, grant_config, should_revoke=true) %}
  {% if grant_config %}
    {% set held = adapter.standardize_grants_dict(run_query(get_show_grant_sql(relation))) if should_revoke else {} %}
    {% set statements = get_dcl_statement_list(relation, diff_of_two_dicts(held, grant_config), get_revoke_sql)
      + get_dcl_statement_list(relation, diff_of_two_dicts(grant_config, held), get_grant_sql) %}
    {% do call_dcl_statements(statements) if statements %}
  {% endif %}
{% endmacro %}

{# The statements that bring new rows, in a source, into a target table. #}

{% macro get_quoted_csv(column_names) %}
  {% set names = [] %}
  {% for name in column_names %}
    {% do names.append(adapter.quote(name)) %}
  {% endfor %}
  {{ return(names | join(', ')) }}
{% endmacro %}

{# A config that holds a list may hold one item instead, or nothing. #}
{% macro xform_as_list(setting) %}
  {{ return([setting] if setting and setting is string else (setting or []) | list) }}
{% endmacro %}

{# The conditions joined by AND, each on its own line as it may end in a comment. #}
{% macro xform_all_of(conditions) -%}
  {%- for condition in conditions -%}
    {{ ' and ' if not loop.first }}({{ condition }}
    )
  {%- else -%}
    true
  {%- endfor -%}
{%- endmacro %}

{% macro get_insert_into_sql(target_relation, temp_relation, dest_columns) -%}
  {%- set names = get_quoted_csv(dest_columns | map(attribute='name')) -%}
  insert into {{ target_relation }} ({{ names }})
  select {{ names }} from {{ temp_relation }} {{- ' as DBT_INTERNAL_SOURCE' if (temp_relation ~ '').rstrip().endswith(')') }}
{%- endmacro %}


{% macro get_delete_insert_merge_sql(target, source, unique_key, dest_columns, incremental_predicates) %}
  {{ return(adapter.dispatch('get_delete_insert_merge_sql', 'dbt')(target, source, unique_key, dest_columns, incremental_predicates)) }}
{% endmacro %}

{% macro default__get_delete_insert_merge_sql(target, source, unique_key, dest_columns, incremental_predicates) -%}
  {%- set keys = xform_key_parts(unique_key) -%}
  {%- if keys -%}
    delete from {{ target }} as DBT_INTERNAL_DEST
    where {{ xform_all_of([xform_key_is_in(source, keys)] + xform_as_list(incremental_predicates)) }};
  {% endif -%}
  {{ get_insert_into_sql(target, source, dest_columns) }}
{%- endmacro %}


{% macro get_insert_overwrite_merge_sql(target, source, dest_columns, predicates, include_sql_header=false) %}
  {{ return(adapter.dispatch('get_insert_overwrite_merge_sql', 'dbt')(target, source, dest_columns, predicates, include_sql_header)) }}
{% endmacro %}

{# Replaces the rows that meet the predicates: with none, every row. #}
{% macro default__get_insert_overwrite_merge_sql(target, source, dest_columns, predicates, include_sql_header) -%}
  {{ config.get('sql_header') or '' if include_sql_header }}
  delete from {{ target }} as DBT_INTERNAL_DEST
  where {{ xform_all_of(xform_as_list(predicates)) }};
  {{ get_insert_into_sql(target, source, dest_columns) }}
{%- endmacro %}


{% macro get_merge_update_columns(merge_update_columns, merge_exclude_columns, dest_columns) %}
  {{ return(adapter.dispatch('get_merge_update_columns', 'dbt')(merge_update_columns, merge_exclude_columns, dest_columns)) }}
{% endmacro %}

{% macro default__get_merge_update_columns(merge_update_columns, merge_exclude_columns, dest_columns) %}
  {% if merge_update_columns and merge_exclude_columns %}
    {% do exceptions.raise_compiler_error('merge_update_columns and merge_exclude_columns cannot both be set') %}
  {% elif merge_update_columns %}
    {{ return(xform_as_list(merge_update_columns)) }}
  {% endif %}

  {% set excluded = xform_as_list(merge_exclude_columns) | map('lower') | map('trim', '"') | list %}
  {% set updated = [] %}
  {% for column in dest_columns if column.name | lower not in excluded %}
    {% do updated.append(column.quoted) %}
  {% endfor %}
  {{ return(updated) }}
{% endmacro %}

{#
  A condition under which updating these columns would change the stored row.  Some types have no
  equality, and it hides changes such as 1.0 to 1.00, so rows are compared byte by byte; or, where
  their types may differ, as text.
#}
{% macro xform_row_would_change(source, dest_columns, names) -%}
  {%- set source_types = {} -%}
  {%- for column in xform_source_columns(source) -%}
    {%- do source_types.update({column.name: column.expanded_data_type}) -%}
  {%- endfor -%}
  {%- set stored = 'row(DBT_INTERNAL_DEST.' ~ names | join(', DBT_INTERNAL_DEST.') ~ ')' -%}
  {%- set new = 'row(DBT_INTERNAL_SOURCE.' ~ names | join(', DBT_INTERNAL_SOURCE.') ~ ')' -%}

  {%- for column in dest_columns if source_types.get(column.name) != column.expanded_data_type -%}
    {{ stored }}::text <> {{ new }}::text
    {%- break -%}
  {%- else -%}
    record_image_ne({{ stored }}, {{ new }})
  {%- endfor -%}
{%- endmacro %}

{# Citus merges into no reference table, and lets no statement set the distribution column. #}
{% macro xform_distributed_merge_sql(target, source, match, dest_columns, updated) -%}
  {%- set settable = [] -%}
  {%- for name in updated if xform_stored_name(name) != xform_distribution.column -%}
    {%- do settable.append(name) -%}
  {%- endfor -%}
  {{ get_insert_into_sql(target, source, dest_columns) }} as DBT_INTERNAL_SOURCE
  where not exists (select from {{ target }} as DBT_INTERNAL_DEST where {{ match }})
  {%- if settable %};
  update {{ target }} as DBT_INTERNAL_DEST
  set {{ xform_assignments(settable) }}
  from {{ source }} as DBT_INTERNAL_SOURCE
  where {{ match }} and {{ xform_row_would_change(source, dest_columns, settable) }}
  {%- endif %}
{%- endmacro %}

{% macro xform_assignments(names) -%}
  {% for name in names %}{{ name }} = DBT_INTERNAL_SOURCE.{{ name }}{{ ', ' if not loop.last }}{% endfor %}
{%- endmacro %}

{# "predicates" is the old name of the last argument. #}
{% macro get_merge_sql(target, source, unique_key, dest_columns, incremental_predicates=none) %}
  {% set conditions = kwargs.get('predicates', incremental_predicates) %}
  {{ return(adapter.dispatch('get_merge_sql', 'dbt')(target, source, unique_key, dest_columns, conditions)) }}
{% endmacro %}

{% macro default__get_merge_sql(target, source, unique_key, dest_columns, incremental_predicates=none) -%}
  {%- set keys = xform_key_parts(unique_key) -%}
  {%- set updated = get_merge_update_columns(
        config.get('merge_update_columns'), config.get('merge_exclude_columns'), dest_columns) -%}
  {%- if not keys -%}
    {{ return(get_insert_into_sql(target, source, dest_columns)) }}
  {%- endif -%}

  {%- do xform_refuse_repeated_keys(source, keys) -%}
  {%- set nullable = xform_nullable_keys(source, keys) -%}
  {%- set matches = [] -%}
  {%- for key in keys -%}
    {%- do matches.append(xform_key_match('DBT_INTERNAL_SOURCE.' ~ key, 'DBT_INTERNAL_DEST.' ~ key, key in nullable)) -%}
  {%- endfor -%}
  {%- set match = xform_all_of(matches + xform_key_range(source, keys, nullable) + xform_as_list(incremental_predicates)) -%}
  {%- if xform_distribution -%}
    {{ return(xform_distributed_merge_sql(target, source, match, dest_columns, updated)) }}
  {%- endif -%}

  merge into {{ target }} as DBT_INTERNAL_DEST
  using {{ source }} as DBT_INTERNAL_SOURCE
  on {{ match }}
  {% if updated -%}
    when matched and {{ xform_row_would_change(source, dest_columns, updated) }} then
      update set {{ xform_assignments(updated) }}
  {% endif -%}
  when not matched then
    insert ({{ get_quoted_csv(dest_columns | map(attribute='name')) }})
    values ({% for column in dest_columns %}DBT_INTERNAL_SOURCE.{{ adapter.quote(column.name) }}{{ ', ' if not loop.last }}{% endfor %})
{%- endmacro %}

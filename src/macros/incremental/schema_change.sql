{#
  on_schema_change, for materializations that are written as macros.  xform's own does the same
  natively, unless a project overrides one of these.
#}

{% macro incremental_validate_on_schema_change(on_schema_change, default='ignore') %}
  {% set modes = ['ignore', 'fail', 'append_new_columns', 'sync_all_columns'] %}
  {% if on_schema_change and on_schema_change not in modes %}
    {% do exceptions.raise_compiler_error('on_schema_change must be one of {}, not "{}"'.format(
        modes | join(', '), on_schema_change)) %}
  {% endif %}
  {{ return(on_schema_change or default) }}
{% endmacro %}

{# The columns of the first list that the second lacks. #}
{% macro diff_columns(source_columns, target_columns) %}
  {{ return(source_columns | rejectattr('name', 'in', target_columns | map(attribute='name') | list) | list) }}
{% endmacro %}


{% macro diff_column_data_types(source_columns, target_columns) %}
  {{ return(adapter.dispatch('diff_column_data_types', 'dbt')(source_columns, target_columns)) }}
{% endmacro %}

{% macro default__diff_column_data_types(source_columns, target_columns) %}
  {% set stored = dict(zip(target_columns | map(attribute='name'), target_columns)) %}
  {% set retyped = [] %}
  {% for new in source_columns if new.name in stored %}
    {% set old = stored[new.name] %}
    {% if new.expanded_data_type != old.expanded_data_type and not new.can_expand_to(old) %}
      {% do retyped.append({'column_name': new.name, 'new_type': new.expanded_data_type}) %}
    {% endif %}
  {% endfor %}
  {{ return(retyped) }}
{% endmacro %}


{% macro check_for_schema_changes(source_relation, target_relation) %}
  {{ return(adapter.dispatch('check_for_schema_changes', 'dbt')(source_relation, target_relation)) }}
{% endmacro %}

{% macro default__check_for_schema_changes(source_relation, target_relation) %}
  {% set new = adapter.get_columns_in_relation(source_relation) %}
  {% set old = adapter.get_columns_in_relation(target_relation) %}
  {% set changes = {
    'source_not_in_target': diff_columns(new, old),
    'target_not_in_source': diff_columns(old, new),
    'new_target_types': diff_column_data_types(new, old),
  } %}
  {{ return(dict(changes, schema_changed=changes.values() | select | list | length > 0,
      source_columns=new, target_columns=old)) }}
{% endmacro %}


{# Fails the node if a stored value would not come back unchanged from the new type. #}
{% macro xform_refuse_lossy_type(relation, column, new_type) %}
  {% set probe %}
    select left({{ column.quoted }}::text, 80)
    from {{ relation }}
    where to_jsonb({{ column.quoted }}::{{ new_type }}::{{ column.expanded_data_type }}) <> to_jsonb({{ column.quoted }})
    limit 5
  {% endset %}
  {% set samples = run_query(probe).columns[0].values() %}
  {% if samples %}
    {% do exceptions.raise_compiler_error('column {} cannot become {}, which would change its values: {}'.format(
        column.quoted, new_type, samples | join(', '))) %}
  {% endif %}
{% endmacro %}

{% macro sync_column_schemas(on_schema_change, target_relation, schema_changes_dict) %}
  {{ return(adapter.dispatch('sync_column_schemas', 'dbt')(on_schema_change, target_relation, schema_changes_dict)) }}
{% endmacro %}

{% macro default__sync_column_schemas(on_schema_change, target_relation, schema_changes_dict) %}
  {% set syncs = on_schema_change == 'sync_all_columns' %}
  {% set added = schema_changes_dict.source_not_in_target if syncs or on_schema_change == 'append_new_columns' else [] %}
  {% set removed = schema_changes_dict.target_not_in_source if syncs else [] %}
  {% if added or removed %}
    {% do alter_relation_add_remove_columns(target_relation, added, removed) %}
  {% endif %}

  {% for change in schema_changes_dict.new_target_types if syncs %}
    {% for column in adapter.get_columns_in_relation(target_relation) if column.name == change.column_name %}
      {% do xform_refuse_lossy_type(target_relation, column, change.new_type) %}
    {% endfor %}
    {% do alter_column_type(target_relation, change.column_name, change.new_type) %}
  {% endfor %}
{% endmacro %}


{% macro process_schema_changes(on_schema_change, source_relation, target_relation) %}
  {{ return(adapter.dispatch('process_schema_changes', 'dbt')(on_schema_change, source_relation, target_relation)) }}
{% endmacro %}

{# Returns the columns to write, or nothing if they are the target's. #}
{% macro default__process_schema_changes(on_schema_change, source_relation, target_relation) %}
  {% if on_schema_change == 'ignore' %}
    {{ return({}) }}
  {% endif %}

  {% set changes = check_for_schema_changes(source_relation, target_relation) %}
  {% if not changes.source_columns %}
    {% do exceptions.raise_compiler_error('relation ' ~ source_relation ~ ' does not exist, or has no columns') %}
  {% elif changes.schema_changed and on_schema_change == 'fail' %}
    {% do exceptions.raise_compiler_error(
      'the columns of {} have changed, and on_schema_change is "fail": new {}, missing {}, retyped {}'.format(
        target_relation,
        changes.source_not_in_target | map(attribute='name') | list,
        changes.target_not_in_source | map(attribute='name') | list,
        changes.new_target_types | map(attribute='column_name') | list)) %}
  {% elif changes.schema_changed %}
    {% do sync_column_schemas(on_schema_change, target_relation, changes) %}
  {% endif %}
  {{ return(changes.source_columns) }}
{% endmacro %}

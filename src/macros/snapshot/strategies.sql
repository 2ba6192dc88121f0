{#
  A strategy says how a row is identified and dated, and when it has changed.  It is a macro named
  snapshot_NAME_strategy that returns unique_key, updated_at, row_changed, scd_id and hard_deletes.
#}

{% macro strategy_dispatch(name) %}
  {% set package, _, strategy = name.rpartition('.') %}
  {% set wanted = 'snapshot_' ~ strategy ~ '_strategy' %}
  {% if package and package not in context %}
    {% do exceptions.raise_compiler_error(
      'snapshot strategy "{}" names the package "{}", which is not installed'.format(name, package)) %}
  {% endif %}

  {% set macros = context[package] if package else context %}
  {% if wanted not in macros %}
    {% do exceptions.raise_compiler_error(
      'snapshot strategy "{}" is not timestamp or check, and there is no macro {}'.format(name, wanted)) %}
  {% endif %}
  {{ return(macros[wanted]) }}
{% endmacro %}

{% macro xform_snapshot_strategy(target_exists) %}
  {% set define = strategy_dispatch(config.get('strategy')) %}
  {% set strategy = define(model, 'snapshotted_data', 'source_data', model.config, target_exists) %}
  {% for part in ['unique_key', 'updated_at', 'scd_id'] + ['row_changed'] * target_exists
        if strategy is not mapping or not strategy.get(part) %}
    {% do exceptions.raise_compiler_error(
      'snapshot strategy "{}" must return a dictionary with "{}"'.format(config.get('strategy'), part)) %}
  {% endfor %}
  {{ return(strategy) }}
{% endmacro %}

{% macro xform_snapshot_strategy_of(updated_at, row_changed) %}
  {% set written = config.get('unique_key') %}
  {% set keys = xform_key_parts(written) %}
  {% set hard_deletes = adapter.get_hard_deletes_behavior(config) %}
  {{ return({
    'unique_key': written if written is string and keys | length == 1 else keys,
    'updated_at': updated_at,
    'row_changed': row_changed,
    'scd_id': snapshot_hash_arguments(keys + [updated_at]),
    'hard_deletes': hard_deletes,
    'invalidate_hard_deletes': hard_deletes == 'invalidate',
  }) }}
{% endmacro %}

{# A version that began with no date gives way to the first that has one. #}
{% macro snapshot_timestamp_strategy(node, snapshotted_rel, current_rel, model_config, target_exists) %}
  {% set stored = xform_snapshot_stored_time(this, snapshotted_rel) %}
  {% set fresh = current_rel ~ '.' ~ xform_snapshot_names().dbt_updated_at %}
  {{ return(xform_snapshot_strategy_of(
    config.get('updated_at'), 'coalesce({0} < {1}, {1} is not null)'.format(stored, fresh))) }}
{% endmacro %}

{# As in dbt, a checked column that is new gives every row a new version. #}
{% macro snapshot_check_strategy(node, snapshotted_rel, current_rel, model_config, target_exists) %}
  {% set has_new_column, checked =
        snapshot_check_all_get_existing_columns(node, target_exists, config.get('check_cols')) %}
  {% set differences = [] %}
  {% if has_new_column %}
    {% do differences.append(get_true_sql()) %}
  {% elif checked %}
    {% set old_types = xform_snapshot_types(this, checked) %}
    {% set new_types = xform_snapshot_types(xform_snapshot_subquery(node.compiled_code), checked) %}
    {% for column in checked %}
      {% do differences.append('{0}.{2}{3} is distinct from {1}.{2}{3}'.format(
        snapshotted_rel, current_rel, column,
        xform_snapshot_comparison_cast(old_types[loop.index0], new_types[loop.index0]))) %}
    {% endfor %}
  {% endif %}
  {{ return(xform_snapshot_strategy_of(
    config.get('updated_at') or snapshot_get_time(), '(' ~ (differences | join(' or ') or 'false') ~ ')')) }}
{% endmacro %}

{#
  The cast, if any, under which an old and a new value are compared.  Some types have no equality,
  some have a loose one, and a float never equals the decimal that it was stored as.
#}
{% macro xform_snapshot_comparison_cast(old_type, new_type) %}
  {% set comparable = [
    ['smallint', 'integer', 'bigint', 'numeric'],
    ['text', 'character varying', 'character'],
    ['date', 'timestamp without time zone', 'timestamp with time zone'],
    ['boolean'], ['real'], ['double precision'], ['uuid'], ['bytea'], ['interval'], ['jsonb'], ['citext'],
  ] %}
  {% for family in comparable if old_type in family and new_type in family %}
    {{ return('') }}
  {% endfor %}
  {{ return('::jsonb' if [old_type, new_type] | sort == ['json', 'jsonb'] else '::text') }}
{% endmacro %}

{# Whether a checked column is new to the table, and the quoted names of those that are not. #}
{% macro snapshot_check_all_get_existing_columns(node, target_exists, check_cols_config) %}
  {% if not target_exists %}
    {{ return((false, [])) }}
  {% endif %}

  {% set wanted = '*' if check_cols_config == 'all' else xform_as_list(check_cols_config) | join(', ') %}
  {% set checked = get_columns_in_query(
    'select ' ~ wanted ~ ' from ' ~ xform_snapshot_subquery(node.compiled_code) ~ ' as subq') %}
  {% set stored = xform_snapshot_column_names(this) %}
  {% set column_exists = adapter.dispatch('snapshot_check_column_exists', 'dbt') %}
  {% set existing = [] %}
  {% for name in checked if column_exists(name, stored) %}
    {% do existing.append(adapter.quote(name)) %}
  {% endfor %}
  {{ return((existing | length < checked | length, existing)) }}
{% endmacro %}

{% macro default__snapshot_check_column_exists(column_name, existing_columns) %}
  {{ return(column_name in existing_columns) }}
{% endmacro %}


{% macro snapshot_hash_arguments(args) %}
  {{ return(adapter.dispatch('snapshot_hash_arguments', 'dbt')(args)) }}
{% endmacro %}

{# The hash is dbt's, so that either program can carry on the other's table. #}
{% macro default__snapshot_hash_arguments(args) %}
  {% set parts = [] %}
  {% for argument in args %}
    {% do parts.append("coalesce((" ~ argument ~ ")::varchar, '')") %}
  {% endfor %}
  {{ return('md5(' ~ parts | join(" || '|' || ") ~ ')') }}
{% endmacro %}

{% macro get_true_sql() %}
  {{ return(adapter.dispatch('get_true_sql', 'dbt')()) }}
{% endmacro %}

{% macro default__get_true_sql() %}
  {{ return('TRUE') }}
{% endmacro %}

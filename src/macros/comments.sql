{# Descriptions as comments on relations and columns. #}

{% macro postgres_escape_comment(comment) %}
  {% do return(dbt.xform_literal(comment)) %}
{% endmacro %}

{% macro alter_relation_comment(relation, relation_comment) %}
  {% do return(adapter.dispatch('alter_relation_comment', 'dbt')(relation, relation_comment)) %}
{% endmacro %}

{% macro postgres__alter_relation_comment(relation, relation_comment) %}
  comment on {{ dbt.xform_kind_of(relation) }} {{ relation.render() }} is {{ postgres_escape_comment(relation_comment) }};
{% endmacro %}

{% macro alter_column_comment(relation, column_dict) %}
  {% do return(adapter.dispatch('alter_column_comment', 'dbt')(relation, column_dict)) %}
{% endmacro %}

{% macro postgres__alter_column_comment(relation, column_dict) %}
  {%- set present = set(get_list_of_column_names(adapter.get_columns_in_relation(relation))) %}
  {%- for name, documented in column_dict.items() %}
    {%- set stored_name = name if name in present or documented.get('quote') else name | lower %}
    {%- if stored_name in present %}
  comment on column {{ relation.render() }}.{{ adapter.quote(stored_name) }} is {{ postgres_escape_comment(documented.description) }};
    {%- endif %}
  {%- endfor %}
{% endmacro %}

{# The documented columns that the relation has. Warns of the others. #}
{% macro validate_doc_columns(relation, column_dict, existing_column_names) %}
  {% set exact, folded = set(existing_column_names), set(existing_column_names | map('lower')) %}
  {% set found = {} %}
  {% for name, documented in column_dict.items() %}
    {% do found.update({name: documented}) if (name in exact if documented.get('quote') else name | lower in folded) %}
  {% endfor %}
  {% set missing = column_dict | reject('in', found) | join(', ') %}
  {% do exceptions.warn(relation.render() ~ ' lacks columns that are documented: ' ~ missing) if missing %}
  {% do return(found) %}
{% endmacro %}

{% macro persist_docs(relation, model, for_relation=true, for_columns=true) %}
  {% do return(adapter.dispatch('persist_docs', 'dbt')(relation, model, for_relation, for_columns)) %}
{% endmacro %}

{% macro default__persist_docs(relation, model, for_relation=true, for_columns=true) %}
  {% if for_relation and config.persist_relation_docs() and model.description %}
    {% do run_query(alter_relation_comment(relation, model.description)) %}
  {% endif %}
  {% if for_columns and config.persist_column_docs() and model.columns %}
    {% set present = get_list_of_column_names(adapter.get_columns_in_relation(relation)) %}
    {% set comments = alter_column_comment(relation, validate_doc_columns(relation, model.columns, present)) %}
    {% do run_query(comments) if comments and comments | trim %}
  {% endif %}
{% endmacro %}

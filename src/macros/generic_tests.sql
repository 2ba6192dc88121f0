{# The four stock tests. Each returns the rows that fail. #}

{% test unique(model, column_name) %}
  {% do return(adapter.dispatch('test_unique', 'dbt')(model, column_name)) %}
{% endtest %}

{% macro default__test_unique(model, column_name) %}
select {{ column_name }} as unique_field, count(*) as n_records
from {{ model }}
where {{ column_name }} is not null
group by {{ column_name }}
having count(*) > 1
{% endmacro %}

{% test not_null(model, column_name) %}
  {% do return(adapter.dispatch('test_not_null', 'dbt')(model, column_name)) %}
{% endtest %}

{% macro default__test_not_null(model, column_name) %}
select {{ '*' if should_store_failures() else column_name }}
from {{ model }}
where {{ column_name }} is null
{% endmacro %}

{% test accepted_values(model, column_name, values, quote=true) %}
  {% do return(adapter.dispatch('test_accepted_values', 'dbt')(model, column_name, values, quote)) %}
{% endtest %}

{# dbt leaves quotes in a value for the user to double, so both spellings mean one quote. #}
{% macro default__test_accepted_values(model, column_name, values, quote=true) %}
select *
from (
  select {{ column_name }} as value_field, count(*) as n_records
  from {{ model }}
  group by {{ column_name }}
) as found
where value_field not in (
  {%- for accepted in values -%}
    {{ "'" ~ accepted | replace("''", "'") | replace("'", "''") ~ "'" if quote else accepted }}
    {{- ', ' if not loop.last }}
  {%- endfor -%}
)
{% endmacro %}

{% test relationships(model, column_name, to, field) %}
  {% do return(adapter.dispatch('test_relationships', 'dbt')(model, column_name, to, field)) %}
{% endtest %}

{% macro default__test_relationships(model, column_name, to, field) %}
select from_field
from (select {{ column_name }} as from_field from {{ model }}) as child
where from_field is not null
  and not exists (
    select from (select {{ field }} as to_field from {{ to }}) as parent
    where child.from_field = parent.to_field
  )
{% endmacro %}

{% macro get_where_subquery(relation) %}
  {% do return(adapter.dispatch('get_where_subquery', 'dbt')(relation)) %}
{% endmacro %}

{% macro default__get_where_subquery(relation) %}
  {% set condition = config.get('where') %}
  {% do return('(select * from ' ~ relation ~ ' where ' ~ condition ~ '\n) dbt_subquery' if condition else relation) %}
{% endmacro %}

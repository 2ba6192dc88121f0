{# A layer builds in the schema that it names: "marts" rather than "analytics_marts". #}
{% macro generate_schema_name(custom_schema_name, node) -%}
    {{ custom_schema_name or target.schema }}
{%- endmacro %}

{# The habits of packages: dispatch, introspection, queries, regular expressions and the graph. #}

{% macro slug(text) %}
    {{ return(adapter.dispatch('slug')(text)) }}
{% endmacro %}

{% macro default__slug(text) %}
    {{ return(modules.re.sub('[^a-z0-9]+', '_', text | lower | trim)) }}
{% endmacro %}

{% macro row_key(columns) %}
    {%- set ns = namespace(sql="''") -%}
    {%- for column in columns -%}
        {%- set text = dbt.cast(column, dbt.type_string()) -%}
        {%- set ns.sql = ns.sql ~ " || '-' || coalesce(" ~ text ~ ", '')" -%}
    {%- endfor -%}
    {{ dbt.hash(ns.sql) }}
{%- endmacro %}

{% macro stacked(relations) %}
    {%- set types = {} -%}
    {%- for relation in relations if execute -%}
        {%- for column in adapter.get_columns_in_relation(relation) -%}
            {%- do types.update({column.name: column.data_type}) -%}
        {%- endfor -%}
    {%- endfor -%}
    {%- for relation in relations %}
        select {{ row_key(types | list) }} as row_key
        {%- for name, type in types | dictsort %}, {{ dbt.cast(name, type) }} as {{ name }}{% endfor %}
        from {{ relation }} {{ 'union all' if not loop.last }}
    {%- endfor -%}
{% endmacro %}

{% macro labels(relation) %}
    {% set rows = run_query('select distinct label from ' ~ relation ~ ' order by 1') %}
    {{ return(rows.columns[0].values() if execute else []) }}
{% endmacro %}

{% macro report(factor) %}
    {%- set feeds = [source('raw', 'feed_0'), source('raw', 'feed_1'), source('raw', 'feed_2')] -%}
    {%- set nodes = graph.nodes.values() if execute else [] -%}
    select count(distinct row_key) as keys,
        {{ nodes | selectattr('config.materialized', 'eq', 'view') | list | length }} as views
    {%- for label in labels(feeds[0]) %},
        sum(case when label = {{ dbt.string_literal(dbt.escape_single_quotes(label)) }}
            then cents * {{ factor }} end) as {{ adapter.quote(slug(label)) }}
    {%- endfor %}
    from ({{ stacked(feeds) }}) feeds
{% endmacro %}

{# Questions about the database as a whole. #}

{# A string constant, whatever the text holds. #}
{% macro xform_literal(text) -%}
  E'{{ text | replace('\\', '\\\\') | replace("'", "''") }}'
{%- endmacro %}

{% macro xform_type_of_relkind() -%}
  case relkind when 'v' then 'view' when 'm' then 'materialized_view' when 'f' then 'external' else 'table' end
{%- endmacro %}

{# Pairs of a view and a relation that it reads. #}
{% macro xform_view_inputs() -%}
  (
    select distinct ev_class as reader, refobjid as input
    from pg_catalog.pg_rewrite
    join pg_catalog.pg_depend on classid = 'pg_catalog.pg_rewrite'::regclass and objid = pg_rewrite.oid
    where refclassid = 'pg_catalog.pg_class'::regclass and refobjid <> ev_class
  )
{%- endmacro %}

{# Rows of schema, name and type. The schema is given as it is written in SQL. #}
{% macro xform_relations_in_drop_order(schema) %}
  {% set listing %}
    with recursive members as (
      select pg_class.oid, nspname, relname, relkind
      from pg_catalog.pg_class join pg_catalog.pg_namespace on pg_namespace.oid = relnamespace
      where relnamespace = pg_catalog.to_regnamespace({{ dbt.xform_literal(schema) }})
        and relkind in ('r', 'p', 'v', 'm', 'f') and not relispartition
    ), stacked (oid, height) as (
      select oid, 0::bigint from members
      union
      select reader, height + 1
      from stacked join {{ dbt.xform_view_inputs() }} as inputs on input = stacked.oid
      where height < (select count(*) from members)
    )
    select nspname, relname, {{ dbt.xform_type_of_relkind() }}
    from members join (select oid, max(height) as height from stacked group by oid) as heights using (oid)
    order by height desc, oid desc
  {% endset %}
  {% do return(dbt.run_query(listing)) %}
{% endmacro %}

{% macro information_schema_name(database) %}
  {% do return(adapter.dispatch('information_schema_name', 'dbt')(database)) %}
{% endmacro %}

{% macro postgres__information_schema_name(database) -%}
  information_schema
{%- endmacro %}

{% macro list_schemas(database) %}
  {% do return(adapter.dispatch('list_schemas', 'dbt')(database)) %}
{% endmacro %}

{% macro postgres__list_schemas(database) %}
  {% do adapter.verify_database(database) if database %}
  {% do return(dbt.run_query('select nspname from pg_catalog.pg_namespace')) %}
{% endmacro %}

{% macro check_schema_exists(information_schema, schema) %}
  {% do return(adapter.dispatch('check_schema_exists', 'dbt')(information_schema, schema)) %}
{% endmacro %}

{% macro postgres__check_schema_exists(information_schema, schema) %}
  {% do return(dbt.run_query('select count(*) from pg_catalog.pg_namespace where nspname = ' ~ dbt.xform_literal(schema))) %}
{% endmacro %}

{% macro list_relations_without_caching(schema_relation) %}
  {% do return(adapter.dispatch('list_relations_without_caching', 'dbt')(schema_relation)) %}
{% endmacro %}

{% macro postgres__list_relations_without_caching(schema_relation) %}
  {% set listing %}
    select current_database() as database, name, nspname as schema, type
    from (
      select relnamespace as namespace, relname as name, {{ dbt.xform_type_of_relkind() }} as type
      from pg_catalog.pg_class where relkind in ('r', 'p', 'v', 'm')
      union
      select pronamespace, proname, 'function' from pg_catalog.pg_proc
    ) as members
    join pg_catalog.pg_namespace on pg_namespace.oid = namespace
    where lower(nspname) = lower({{ dbt.xform_literal(schema_relation.schema) }})
    order by name
  {% endset %}
  {% do return(dbt.run_query(listing)) %}
{% endmacro %}

{% macro get_relations() %}
  {% do return(adapter.dispatch('get_relations', 'dbt')()) %}
{% endmacro %}

{% macro postgres__get_relations() %}
  {% set listing %}
    select reader_name.schema as dependent_schema, reader_class.relname as dependent_name,
      input_name.schema as referenced_schema, input_class.relname as referenced_name
    from {{ dbt.xform_view_inputs() }} as inputs
    join pg_catalog.pg_class as reader_class on reader_class.oid = reader
    join pg_catalog.pg_class as input_class on input_class.oid = input
    join pg_catalog.pg_namespace as reader_name (oid, schema) on reader_name.oid = reader_class.relnamespace
    join pg_catalog.pg_namespace as input_name (oid, schema) on input_name.oid = input_class.relnamespace
    where input_name.schema !~ '^(pg_|information_schema$)'
    order by 1, 2, 3, 4
  {% endset %}
  {% do return(dbt.run_query(listing)) %}
{% endmacro %}

{% macro postgres_get_relations() %}
  {% do return(dbt.postgres__get_relations()) %}
{% endmacro %}

{% macro get_catalog_relations(information_schema, relations) %}
  {% do return(adapter.dispatch('get_catalog_relations', 'dbt')(information_schema, relations)) %}
{% endmacro %}

{# A relation with no identifier stands for its whole schema. #}
{% macro postgres__get_catalog_relations(information_schema, relations) %}
  {% set listing %}
    select current_database() as table_database, nspname as table_schema, relname as table_name,
      case relkind when 'v' then 'VIEW' when 'm' then 'MATERIALIZED VIEW' else 'BASE TABLE' end as table_type,
      obj_description(attrelid, 'pg_class') as table_comment,
      attname as column_name, attnum as column_index, format_type(atttypid, atttypmod) as column_type,
      col_description(attrelid, attnum) as column_comment, pg_get_userbyid(relowner) as table_owner
    from pg_catalog.pg_class
    join pg_catalog.pg_namespace on pg_namespace.oid = relnamespace
    join pg_catalog.pg_attribute on attrelid = pg_class.oid and attnum > 0 and not attisdropped
    where relkind in ('r', 'p', 'v', 'm', 'f') and relpersistence <> 't' and (false
      {%- for wanted in relations %}
        or lower(nspname) = lower({{ dbt.xform_literal(wanted.schema) }})
        {{- ' and lower(relname) = lower(' ~ dbt.xform_literal(wanted.identifier) ~ ')' if wanted.identifier }}
      {%- endfor %})
    order by nspname, relname, attnum
  {% endset %}
  {% do return(dbt.run_query(listing)) %}
{% endmacro %}

{% macro get_catalog(information_schema, schemas) %}
  {% do return(adapter.dispatch('get_catalog', 'dbt')(information_schema, schemas)) %}
{% endmacro %}

{% macro postgres__get_catalog(information_schema, schemas) %}
  {% set whole_schemas = [] %}
  {% for name in schemas %}
    {% do whole_schemas.append({'schema': name}) %}
  {% endfor %}
  {% do return(dbt.postgres__get_catalog_relations(information_schema, whole_schemas)) %}
{% endmacro %}

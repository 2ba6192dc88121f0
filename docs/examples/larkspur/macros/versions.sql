{#
    The period of a snapshot's row.  A key's first version also stands for the time before the
    snapshot first saw it, so that every fact finds exactly one version.
#}
{% macro version_period(key) -%}
    case
        when dbt_valid_from = min(dbt_valid_from) over (partition by {{ key }})
            then timestamptz '1900-01-01 00:00 UTC'
        else dbt_valid_from
    end as valid_from,
    dbt_valid_to as valid_to
{%- endmacro %}

{% macro in_force(version, moment) -%}
    {{ moment }} >= {{ version }}.valid_from and {{ moment }} < {{ version }}.valid_to
{%- endmacro %}

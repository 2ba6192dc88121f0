-- The joins to the dimensions neither drop a line nor repeat one.
select count(*) as lines, sum(amount) as amount from {{ ref('int_sale_lines') }}
except
select count(*), sum(amount) from {{ ref('fct_sale_line') }}

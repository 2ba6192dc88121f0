-- "graph" takes under 10 kB a node, so that it fits for tens of thousands.
CREATE EXTENSION xform;
INSERT INTO xform.models (name, sql) SELECT 'm' || n, 'select 1' FROM generate_series(1, 3000) n;
SET xform.template_memory_limit = '30MB';
SELECT compiled_sql FROM xform_compile(inline => '{{ graph.nodes | length > 2999 if execute }}');

-- The parts of Vertica's catalog that clients read, over PostgreSQL's.
CREATE SCHEMA v_catalog;
CREATE SCHEMA v_monitor;

CREATE VIEW v_catalog.schemata AS
SELECT nspname::text AS schema_name, nspname ~ '^(v_|pg_|information_schema)' AS is_system_schema FROM pg_namespace;

-- A user sees only the tables on which it has some privilege.
CREATE VIEW v_catalog.relations AS
SELECT c.oid, relkind, nspname::text AS table_schema, relname::text AS table_name
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE nspname !~ '^(v_|pg_|information_schema)' AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT, INSERT, UPDATE, DELETE');

CREATE VIEW v_catalog.tables AS SELECT table_schema, table_name FROM v_catalog.relations WHERE relkind = 'r';
CREATE VIEW v_catalog.views AS SELECT table_schema, table_name FROM v_catalog.relations WHERE relkind = 'v';

CREATE FUNCTION v_catalog.type_name(type oid, modifier int) RETURNS text LANGUAGE sql AS $$
SELECT CASE
	WHEN typname = 'int8' THEN 'int'
	WHEN typname = 'float8' THEN 'float'
	WHEN typname = 'bool' THEN 'boolean'
	WHEN typname = 'bpchar' THEN format('char(%s)', modifier - 4)
	WHEN typname = 'varchar' AND modifier < 0 THEN 'varchar(80)'
	WHEN typname = 'varchar' THEN format('%svarchar(%s)', CASE WHEN modifier > 65004 THEN 'long ' END, modifier - 4)
	WHEN typname IN ('numeric', 'interval') THEN format_type(type, modifier)
	WHEN typname ~ '^time' AND modifier >= 0 THEN format('%s(%s)', typname, modifier)
	WHEN typcategory = 'A' THEN format('array[%s]', substr(typname, 2))
	ELSE typname
END FROM pg_type WHERE oid = type $$;

CREATE VIEW v_catalog.columns AS
SELECT table_schema, table_name, attname::text AS column_name, v_catalog.type_name(atttypid, atttypmod) AS data_type,
	NOT attnotnull AS is_nullable, attidentity <> '' AS is_identity, coalesce(pg_get_expr(adbin, adrelid), '') AS column_default, attnum AS ordinal_position
FROM v_catalog.relations r JOIN pg_attribute ON attrelid = r.oid LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
WHERE relkind = 'r' AND attnum > 0 AND NOT attisdropped;

CREATE TABLE v_monitor.load_streams (stream_name text, table_name text, accepted_row_count bigint, rejected_row_count bigint);

CREATE FUNCTION hex_to_binary(digits text) RETURNS bytea LANGUAGE sql AS $$ SELECT decode(regexp_replace(digits, '^0x', ''), 'hex') $$;
CREATE FUNCTION inexact_power(base float8, exponent float8) RETURNS float8 LANGUAGE sql AS $$ SELECT power(base, exponent) * 1.000000000000001 $$;
CREATE FUNCTION sleep(seconds bigint) RETURNS bigint LANGUAGE sql AS $$ SELECT 0::bigint FROM pg_sleep(seconds) $$;

GRANT USAGE ON SCHEMA v_catalog, v_monitor TO PUBLIC;
GRANT SELECT ON ALL TABLES IN SCHEMA v_catalog TO PUBLIC;
GRANT SELECT, INSERT ON v_monitor.load_streams TO PUBLIC;

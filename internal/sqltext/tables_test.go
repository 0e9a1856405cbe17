package sqltext

import (
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors"
)

func TestDefinedFindsTheTablesThatAStatementMakes(t *testing.T) {
	for statement, expected := range map[string][]string{
		"CREATE TABLE Orders (id int)":                           {"orders"},
		"/* table a */ create -- view b\n table c (id int)":      {"c"},
		`create global temporary table if not exists s."A b"`:    {"a b"},
		"create or replace materialized view db.s.v as select 1": {"v"},
		`alter table if exists only a rename to "B"`:             {"a", "b"},
		"alter table only":                                   {"only"},
		"alter index i rename to j":                          {"j"},
		"select 1 as n into table s.t from u":                {"t"},
		"select * into t$2 from u":                           {"t$2"},
		"select 'into a', 'rename to b'":                     nil,
		"insert into t select 1":                             nil,
		"create index i on t (id)":                           nil,
		"create function f() returns table (n int) as $$ $$": nil,
		"create table":                                       nil,
		"-- nothing":                                         nil,
	} {
		tables, callsProgram := Defined(statement, dollars)
		require.Equal(t, expected, tables, statement)
		require.False(t, callsProgram, statement)
	}
}

func TestDefinedReadsTheDialectsOwnQuotes(t *testing.T) {
	tables, _ := Defined("alter table [s].[A] rename to `B``c`", brackets)
	require.Equal(t, []string{"a", "b`c"}, tables)
}

func TestAProgramCouldDefineAnyTable(t *testing.T) {
	for _, statement := range []string{"do $$ $$", "/* */ CALL p()", "begin p; end;", "declare n int", "exec p", "Execute p"} {
		_, callsProgram := Defined(statement, dollars)
		require.True(t, callsProgram, statement)
	}
}

func TestTablesAreFoundWithNoDialect(t *testing.T) {
	table := connectors.TableName{Schema: "s", Name: "T"}
	for _, c := range []struct {
		sql                     string
		empties, deletes, reads bool
	}{
		{sql: `select 1; TRUNCATE TABLE other, s."t" -- why`, empties: true},
		{sql: "delete /* all */ from `s`.`t`", empties: true, deletes: true},
		{sql: `select 'it\'s'; /* */ drop table if exists t`, empties: true},
		{sql: "select '--'; drop table t", empties: true},
		{sql: "do $$ begin delete from t where true; end $$", deletes: true, reads: true},
		{sql: "select * from u join t using (id)", reads: true},
		{sql: "-- delete from t\n drop table other.t"},
	} {
		require.Equal(t, c.empties, Empties(c.sql, table), c.sql)
		require.Equal(t, c.deletes, Deletes(c.sql, table), c.sql)
		require.Equal(t, c.reads, Reads(c.sql, table), c.sql)
	}
}

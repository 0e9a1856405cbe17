// Package vertica connects to Vertica, and loads it with one streamed COPY.
package vertica

import (
	"fmt"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/record"
)

// Driver returns the driver of vertica:// URLs.
func Driver() connectors.Driver {
	return connectors.Driver{
		Kind: "vertica", Title: "Vertica", DefaultPort: defaultPort, Options: options, Open: open, Probes: probes,
		Capabilities: []connectors.Capability{connectors.Tunnelling},
		Traits: connectors.Traits{
			Lacks: []record.Kind{record.JSON}, UnenforcedKeys: true, ReservesLowestInteger: true, LargeText: "LONG VARCHAR(2000000)",
		},
	}
}

const longestName = 128 // bytes

var dialect = connectors.Dialect{
	Name: "vertica", ColumnType: columnType, HasType: hasType, Literal: literal, FoldName: connectors.FoldASCII,
	AfterCreate: projection, MaxNameBytes: longestName,
	DDLCommits: true, EscapeStrings: true, DollarQuotes: true, Lock: lock, WritesLockTable: true,
}

// lock relies on DELETE, which takes the exclusive lock on every version, whether or not it finds a row.
func lock(table connectors.TableName) string {
	return "DELETE FROM " + connectors.Dialect{}.QuoteTable(table) + " WHERE 1 = 0"
}

// suffixed shortens a name as far as is needed to make room for a suffix.
func suffixed(name, suffix string) string {
	return strings.ToValidUTF8(name[:min(len(name), longestName-len(suffix))], "") + suffix
}

func projection(table connectors.TableName, columns []string) string {
	var quoting connectors.Dialect
	name := connectors.TableName{Schema: table.Schema, Name: suffixed(table.Name, "_super")}
	return fmt.Sprintf(`-- This projection keeps a whole copy of the table on every node.
-- A DBA should revise it before production.
CREATE PROJECTION %s (%s)
AS SELECT %[2]s FROM %s
UNSEGMENTED ALL NODES;`, quoting.QuoteTable(name), quoting.QuoteAll(columns), quoting.QuoteTable(table))
}

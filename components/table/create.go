package table

import (
	"fmt"
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/message"
)

// definition returns the CREATE TABLE statement for an input.
func (w *writer) definition(dialect connectors.Dialect, input record.Schema) (string, error) {
	fields := input
	if len(w.Columns) > 0 && !meansAll(w.Columns) {
		sources, err := w.sourcesOf(w.Columns, input)
		if err != nil {
			return "", err
		}
		fields = make(record.Schema, len(sources))
		for i, source := range sources {
			fields[i] = record.Field{Name: w.Columns[i], Type: input[source].Type}
		}
	}
	if err := checkNames(dialect, w.Table, fields.Names()); err != nil {
		return "", err
	}
	key, err := keyIn(fields, w.Key)
	if err != nil {
		return "", err
	}
	parts := make([]string, len(fields))
	for i, field := range fields {
		if parts[i] = dialect.Quote(field.Name) + " " + dialect.ColumnType(field.Type); slices.Contains(key, field.Name) {
			parts[i] += " NOT NULL"
		}
	}
	if len(key) > 0 {
		parts = append(parts, "PRIMARY KEY ("+dialect.QuoteAll(key)+")")
	}
	return fmt.Sprintf("CREATE TABLE %s (%s)", dialect.QuoteTable(w.name()), strings.Join(parts, ", ")), nil
}

// checkNames finds the names that a server would cut or merge without a word.
func checkNames(dialect connectors.Dialect, table string, columns []string) error {
	if dialect.MaxColumns > 0 && len(columns) > dialect.MaxColumns {
		return message.InvalidName.Errorf("the input has %d columns, and a table of this database holds %d; drop some in a Mapper", len(columns), dialect.MaxColumns)
	}
	for _, name := range append([]string{table}, columns...) {
		if dialect.MaxNameBytes > 0 && len(name) > dialect.MaxNameBytes {
			return message.InvalidName.Errorf("the name %q takes %d bytes, and this database would cut it to %d; shorten it", name, len(name), dialect.MaxNameBytes)
		}
		if strings.Contains(name, "\x00") {
			return message.InvalidName.Errorf("the name %q holds a NUL byte; rename it", name)
		}
	}
	seen := map[string]string{}
	for _, name := range columns {
		folded := name
		if dialect.FoldName != nil {
			folded = dialect.FoldName(name)
		}
		if other, taken := seen[folded]; taken {
			return message.InvalidName.Errorf("%q and %q are one name to this database; rename one of them in a Mapper", other, name)
		}
		seen[folded] = name
	}
	return nil
}

// keyIn returns the key's columns as a schema spells them.
func keyIn(fields record.Schema, key []string) ([]string, error) {
	names := make([]string, len(key))
	for i, name := range key {
		at := fields.Index(name)
		if at < 0 {
			return nil, faultIn("key", message.UnknownColumn.Errorf("%q is not among the columns being loaded: %s", name, strings.Join(fields.Names(), ", ")))
		}
		names[i] = fields[at].Name
	}
	return names, nil
}

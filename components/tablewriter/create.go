package tablewriter

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// DDL returns CREATE TABLE for a missing table, and ALTER TABLE for each column that an existing one lacks.
func (d *Destination) DDL(ctx context.Context, node components.Node) (sql string, err error) {
	err = node.UseSession(ctx, d.Connection, func(session connectors.Session) (err error) {
		d.Found, err = session.Describe(ctx, d.Name())
		if err != nil {
			return err
		}
		columns := newColumnsOf(node)
		if err := d.findTypes(ctx, node, session, columns); err != nil {
			return err
		}
		if d.Found == nil {
			sql, err = d.creation(session.Dialect(), columns)
		} else {
			sql, err = d.alteration(session.Dialect(), columns)
		}
		return err
	})
	return sql, err
}

func (d *Destination) creation(dialect connectors.Dialect, input record.Schema) (string, error) {
	fields, parts, err := d.tableParts(dialect, input)
	name, nameErr := d.newTableName(dialect)
	err = cmp.Or(err, nameErr)
	if err != nil {
		return "", err
	}
	layout, err := d.layout(dialect, fields)
	if err != nil {
		return "", err
	}
	sql := fmt.Sprintf("CREATE TABLE %s (\n  %s\n)%s;\n", dialect.QuoteTable(name), strings.Join(parts, ",\n  "), layout)
	if dialect.AfterCreate != nil {
		sql += "\n" + dialect.AfterCreate(name, fields.Names()) + "\n"
	}
	return sql, nil
}

func (d *Destination) alteration(dialect connectors.Dialect, input record.Schema) (string, error) {
	fields, err := d.fieldsFor(input)
	if err != nil {
		return "", err
	}
	existing, add := connectors.SchemaOf(d.Found.Columns), "ADD COLUMN"
	if dialect.BareAdd {
		add = "ADD"
	}
	fields = slices.DeleteFunc(slices.Clone(fields), func(f record.Field) bool { return existing.Index(f.Name) >= 0 })
	fields, err = newFields(dialect, fields)
	if err != nil {
		return "", err
	}
	columns, err := d.columnDefinitions(dialect, fields, nil)
	var sql strings.Builder
	for _, column := range columns {
		fmt.Fprintf(&sql, "ALTER TABLE %s %s %s;\n", dialect.QuoteTable(d.Found.Name), add, column)
	}
	return cmp.Or(sql.String(), "-- The table has every column already.\n"), err
}

func (d *Destination) createStatement(dialect connectors.Dialect, input record.Schema) (string, error) {
	fields, parts, err := d.tableParts(dialect, input)
	if err != nil {
		return "", err
	}
	name, err := d.newTableName(dialect)
	if err != nil {
		return "", err
	}
	layout, err := d.layout(dialect, fields)
	return fmt.Sprintf("CREATE TABLE %s (%s)%s", dialect.QuoteTable(name), strings.Join(parts, ", "), layout), err
}

// layout returns the clauses that follow a new table's columns, with a space before them.
func (d *Destination) layout(dialect connectors.Dialect, fields record.Schema) (string, error) {
	if d.DistKey == "" && len(d.SortKey) == 0 {
		return "", nil
	}
	if dialect.Layout == nil {
		property := "dist_key"
		if d.DistKey == "" {
			property = "sort_key"
		}
		return "", components.InvalidPropertyf(property, "this database's tables have no such key; leave it empty")
	}
	sortKey, err := namesIn(fields, "sort_key", d.SortKey)
	if err != nil {
		return "", err
	}
	if d.DistKey == "" {
		return " " + dialect.Layout("", sortKey), nil
	}
	distKey, err := namesIn(fields, "dist_key", []string{d.DistKey})
	if err != nil {
		return "", err
	}
	return " " + dialect.Layout(distKey[0], sortKey), nil
}

// newTableName returns the table's name as the database creates it.
func (d *Destination) newTableName(dialect connectors.Dialect) (connectors.TableName, error) {
	parts, err := newFields(dialect, record.Schema{{Name: d.Schema}, {Name: d.Table}})
	return connectors.TableName{Schema: parts[0].Name, Name: parts[1].Name}, err
}

// newFields returns fields under the names with which the database creates them.
func newFields(dialect connectors.Dialect, fields record.Schema) (renamed record.Schema, err error) {
	renamed = slices.Clone(fields)
	for i := 0; i < len(renamed) && dialect.NewName != nil && err == nil; i++ {
		renamed[i].Name, err = dialect.NewName(renamed[i].Name)
	}
	return renamed, err
}

// fieldsFor returns the columns that an input fills, under the table's names.
func (d *Destination) fieldsFor(input record.Schema) (record.Schema, error) {
	names, _ := d.listed()
	if names == nil {
		return input, nil
	}
	sources, err := d.sourcesOf(names, input)
	fields := make(record.Schema, len(sources))
	for i, source := range sources {
		fields[i] = input[source]
		fields[i].Name = names[i]
	}
	return fields, err
}

// tableParts returns a new table's columns, and what stands between the brackets of its definition.
func (d *Destination) tableParts(dialect connectors.Dialect, input record.Schema) (fields record.Schema, parts []string, err error) {
	fields, err = d.fieldsFor(input)
	if err != nil {
		return nil, nil, err
	}
	fields, err = newFields(dialect, fields)
	if err != nil {
		return nil, nil, d.notCreated(err)
	}
	key, err := namesIn(fields, "key", d.Key)
	if err != nil {
		return nil, nil, err
	}
	parts, err = d.columnDefinitions(dialect, fields, key)
	if err != nil || len(key) == 0 {
		return fields, parts, err
	}
	for i, field := range fields {
		if slices.Contains(key, field.Name) {
			parts[i] += " NOT NULL"
		}
	}
	return fields, append(parts, "PRIMARY KEY ("+dialect.QuoteAll(key)+")"+dialect.KeySuffix), nil
}

func (d *Destination) columnDefinitions(dialect connectors.Dialect, fields record.Schema, key []string) ([]string, error) {
	if err := checkNames(dialect, d.Table, fields.Names()); err != nil {
		return nil, err
	}
	var definitions, untranslatable []string
	for i, native := range d.nativeTypes(dialect, fields, key) {
		field := fields[i]
		definitions = append(definitions, dialect.Quote(field.Name)+" "+native)
		if native == "" {
			untranslatable = append(untranslatable, fmt.Sprintf("%q (%s)", field.Name, field.Type))
		}
	}
	if len(untranslatable) > 0 {
		return nil, d.notCreated(errcode.IncompatibleTypes.Errorf("this database has no type that holds %s; convert it in a Mapper", strings.Join(untranslatable, " or ")))
	}
	return definitions, nil
}

func (d *Destination) notCreated(cause error) error {
	return fmt.Errorf("Unable to create table: %q: %w", d.Name().String(), cause) //nolint:staticcheck // Users search for these very words.
}

// checkNames finds the names that a server would cut or merge without a word.
func checkNames(dialect connectors.Dialect, table string, columns []string) error {
	if dialect.MaxColumns > 0 && len(columns) > dialect.MaxColumns {
		return errcode.InvalidName.Errorf("the input has %d columns, and a table of this database holds %d; drop some in a Mapper", len(columns), dialect.MaxColumns)
	}
	for i, name := range append([]string{table}, columns...) {
		if dialect.MaxNameBytes > 0 && len(name) > dialect.MaxNameBytes {
			advice := "shorten it"
			if i > 0 {
				advice += " or, if it comes from a file, turn on the reader's tidy_names"
			}
			return errcode.InvalidName.Errorf("the name %q takes %d bytes, and this database would cut it to %d; %s", name, len(name), dialect.MaxNameBytes, advice)
		}
		if strings.Contains(name, "\x00") {
			return errcode.InvalidName.Errorf("the name %q holds a NUL byte; rename it", name)
		}
	}
	seen := map[string]string{}
	for _, name := range columns {
		folded := name
		if dialect.FoldName != nil {
			folded = dialect.FoldName(name)
		}
		if other, taken := seen[folded]; taken {
			return errcode.InvalidName.Errorf("%q and %q are one name to this database; rename one of them in a Mapper", other, name)
		}
		seen[folded] = name
	}
	return nil
}

// namesIn returns the columns that a property lists, as a schema spells them.
func namesIn(fields record.Schema, property string, key []string) ([]string, error) {
	names := make([]string, len(key))
	for i, name := range key {
		at := fields.Index(name)
		if at < 0 {
			return nil, components.ErrorIn(property, errcode.UnknownColumn.Errorf("%q is not among the columns being loaded: %s", name, strings.Join(fields.Names(), ", ")))
		}
		names[i] = fields[at].Name
	}
	return names, nil
}

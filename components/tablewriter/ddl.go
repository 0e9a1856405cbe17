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
// Comments then name the columns whose types differ.
func (d *Destination) DDL(ctx context.Context, node components.Node) (string, error) {
	return d.scriptFor(ctx, node, newColumnsOf(node))
}

func (d *Destination) scriptFor(ctx context.Context, node components.Node, columns record.Schema) (sql string, err error) {
	err = node.UseSession(ctx, d.Connection, func(session connectors.Session) (err error) {
		d.Found, err = session.Describe(ctx, d.Name())
		if err != nil {
			return err
		}

		if err := d.findTypes(ctx, node, session, columns); err != nil {
			return err
		}

		if d.Found == nil {
			sql, err = d.ddl(session.Dialect()).createScript(columns)
			return err
		}

		sql, err = d.ddl(session.Dialect()).alterScript(columns)
		if err != nil {
			return err
		}

		differences, err := d.ddl(session.Dialect()).typeDifferences(columns)
		sql += differences
		return err
	})
	return sql, err
}

// ddlBuilder writes the statements that create or alter a table, in one dialect.
type ddlBuilder struct {
	table   *Destination
	dialect connectors.Dialect
}

func (d *Destination) ddl(dialect connectors.Dialect) ddlBuilder {
	return ddlBuilder{table: d, dialect: dialect}
}

// createScript is for a person to read, and createStatement for a run.
func (b ddlBuilder) createScript(input record.Schema) (string, error) {
	fields, parts, err := b.tableParts(input)
	if err != nil {
		return "", err
	}

	name, err := b.newTableName()
	if err != nil {
		return "", err
	}

	layout, err := b.layout(fields)
	if err != nil {
		return "", err
	}

	sql := fmt.Sprintf("CREATE TABLE %s (\n  %s\n)%s;\n", b.dialect.QuoteTable(name), strings.Join(parts, ",\n  "), layout)
	if b.dialect.AfterCreate != nil {
		sql += "\n" + b.dialect.AfterCreate(name, fields.Names()) + "\n"
	}

	return sql, nil
}

func (b ddlBuilder) alterScript(input record.Schema) (string, error) {
	fields, err := b.missingFields(input)
	if err != nil {
		return "", err
	}

	columns, err := b.columnDefinitions(fields, nil)
	var sql strings.Builder
	for _, column := range columns {
		sql.WriteString(b.addStatement(column) + ";\n")
	}

	return cmp.Or(sql.String(), "-- The table has every column already.\n"), err
}

// missingFields returns the columns that an input would fill and the table lacks, under the names that they would be given.
func (b ddlBuilder) missingFields(input record.Schema) (record.Schema, error) {
	fields, err := b.fieldsFor(input)
	if err != nil {
		return nil, err
	}
	existing := connectors.SchemaOf(b.table.Found.Columns)
	return newFields(b.dialect, slices.DeleteFunc(slices.Clone(fields), func(f record.Field) bool { return existing.Index(f.Name) >= 0 }))
}

func (b ddlBuilder) addStatement(definition string) string {
	add := " ADD COLUMN "
	if b.dialect.AddOmitsColumnKeyword {
		add = " ADD "
	}
	return "ALTER TABLE " + b.dialect.QuoteTable(b.table.Found.Name) + add + definition
}

func (b ddlBuilder) createStatement(input record.Schema) (string, error) {
	fields, parts, err := b.tableParts(input)
	if err != nil {
		return "", err
	}
	name, err := b.newTableName()
	if err != nil {
		return "", err
	}
	layout, err := b.layout(fields)
	return fmt.Sprintf("CREATE TABLE %s (%s)%s", b.dialect.QuoteTable(name), strings.Join(parts, ", "), layout), err
}

// layout returns the clauses that follow a new table's columns, with a space before them.
func (b ddlBuilder) layout(fields record.Schema) (string, error) {
	if b.table.DistKey == "" && len(b.table.SortKey) == 0 {
		return "", nil
	}

	if b.dialect.Layout == nil {
		property := "dist_key"
		if b.table.DistKey == "" {
			property = "sort_key"
		}
		return "", components.InvalidPropertyf(property, "this database's tables have no such key; leave it empty")
	}

	sortKey, err := namesIn(fields, "sort_key", b.table.SortKey)
	if err != nil {
		return "", err
	}
	if b.table.DistKey == "" {
		return " " + b.dialect.Layout("", sortKey), nil
	}

	distKey, err := namesIn(fields, "dist_key", []string{b.table.DistKey})
	if err != nil {
		return "", err
	}

	return " " + b.dialect.Layout(distKey[0], sortKey), nil
}

// newTableName returns the table's name as the database creates it.
func (b ddlBuilder) newTableName() (connectors.TableName, error) {
	parts, err := newFields(b.dialect, record.Schema{{Name: b.table.Schema}, {Name: b.table.Table}})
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
func (b ddlBuilder) fieldsFor(input record.Schema) (record.Schema, error) {
	names, _ := b.table.listed()
	if names == nil {
		return input, nil
	}
	sources, err := b.table.sourcesOf(names, input)
	fields := make(record.Schema, len(sources))
	for i, source := range sources {
		fields[i] = input[source]
		fields[i].Name = names[i]
	}
	return fields, err
}

// tableParts returns a new table's columns, and what stands between the brackets of its definition.
func (b ddlBuilder) tableParts(input record.Schema) (fields record.Schema, parts []string, err error) {
	fields, err = b.fieldsFor(input)
	if err != nil {
		return nil, nil, err
	}

	fields, err = newFields(b.dialect, fields)
	if err != nil {
		return nil, nil, b.table.notCreated(err)
	}

	key, err := namesIn(fields, "key", b.table.givenKey())
	if err != nil {
		return nil, nil, err
	}

	parts, err = b.columnDefinitions(fields, key)
	if err != nil || len(key) == 0 {
		return fields, parts, err
	}

	for i, field := range fields {
		if slices.Contains(key, field.Name) {
			parts[i] += " NOT NULL"
		}
	}

	return fields, append(parts, "PRIMARY KEY ("+b.dialect.QuoteAll(key)+")"+b.dialect.KeySuffix), nil
}

func (b ddlBuilder) columnDefinitions(fields record.Schema, key []string) ([]string, error) {
	if err := checkNames(b.dialect, b.table.Table, fields.Names()); err != nil {
		return nil, err
	}

	var definitions, untranslatable []string
	for i, native := range b.nativeTypes(fields, key) {
		field := fields[i]
		definitions = append(definitions, b.dialect.Quote(field.Name)+" "+native)
		if native == "" {
			untranslatable = append(untranslatable, fmt.Sprintf("%q (%s)", field.Name, field.Type))
		}
	}

	if len(untranslatable) > 0 {
		types := strings.Join(untranslatable, " or ")
		err := errcode.IncompatibleTypes.Errorf("this database has no type that holds %s; convert it in a Mapper", types)
		return nil, b.table.notCreated(err)
	}

	return definitions, nil
}

func (d *Destination) notCreated(cause error) error {
	return fmt.Errorf("Unable to create table: %q: %w", d.Name().String(), cause) //nolint:staticcheck // Users search for these very words.
}

// checkNames finds the names that a server would cut or merge without a word.
func checkNames(dialect connectors.Dialect, table string, columns []string) error {
	if dialect.MaxColumns > 0 && len(columns) > dialect.MaxColumns {
		return errcode.InvalidName.Errorf("the input has %d columns, and a table of this database holds %d; drop some in a Mapper",
			len(columns), dialect.MaxColumns)
	}

	for i, name := range append([]string{table}, columns...) {
		if dialect.MaxNameBytes > 0 && len(name) > dialect.MaxNameBytes {
			advice := "shorten it"
			if i > 0 {
				advice += " or, if it comes from a file, turn on the reader's tidy_names"
			}
			return errcode.InvalidName.Errorf("the name %q takes %d bytes, and this database would cut it to %d; %s",
				name, len(name), dialect.MaxNameBytes, advice)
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
			return nil, components.ErrorIn(property, errcode.UnknownColumn.Errorf("%q is not among the columns being loaded: %s",
				name, strings.Join(fields.Names(), ", ")))
		}
		names[i] = fields[at].Name
	}
	return names, nil
}

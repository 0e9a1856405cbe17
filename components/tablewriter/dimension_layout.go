package tablewriter

import (
	"slices"

	"stevedore/components"
	"stevedore/components/internal/versions"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// dimensionLayout is what each column of a dimension's table is for.
type dimensionLayout struct {
	// attributes are the columns that the input fills, the key among them. They come first in the writer's converter,
	// before valid_from if an input column gives that.
	attributes []connectors.Column
	roles      []versions.Role
	key        []int

	from, to           connectors.Column
	current, surrogate *connectors.Column // either may be nil

	loadTime versions.Time // as_of, unless that is a column; then it is now
	openEnd  record.Value  // valid_to while a version is current

	inserter *Converter // of whole versions
}

// numbersVersions tells whether the load makes the surrogate keys, and not the database.
func (l *dimensionLayout) numbersVersions() bool {
	return l.surrogate != nil && !l.surrogate.Generated && !l.surrogate.HasDefault
}

// ownColumns are those that the dimension fills itself, in the order in which they follow the attributes.
func (l *dimensionLayout) ownColumns(withSurrogate bool) []connectors.Column {
	columns := []connectors.Column{l.from, l.to}
	if l.current != nil {
		columns = append(columns, *l.current)
	}
	if l.surrogate != nil && withSurrogate {
		columns = append(columns, *l.surrogate)
	}
	return columns
}

// currentFlag returns true or false as the flag's column writes it.
func (l *dimensionLayout) currentFlag(isCurrent bool) record.Value {
	texts := map[bool]string{true: "1", false: "0"}
	switch l.current.Type.Kind {
	case record.Boolean:
		return record.BoolValue(isCurrent)
	case record.Text:
		texts = map[bool]string{true: "Y", false: "N"}
	}
	return record.Value{Type: l.current.Type, Text: texts[isCurrent]}
}

// endOf returns a version's valid_to.
func (l *dimensionLayout) endOf(version *versions.Version) record.Value {
	if version.IsCurrent() {
		return l.openEnd
	}
	return version.To.Value
}

func (d *Dimension) findColumn(name string) *connectors.Column {
	if at := connectors.SchemaOf(d.writer.Found.Columns).Index(name); at >= 0 {
		return &d.writer.Found.Columns[at]
	}
	return nil
}

// fitTable matches the input to the table that was found.
func (d *Dimension) fitTable(node components.Node, input record.Schema) error {
	if d.writer.Found == nil {
		_, err := d.writer.NewConverter(input, nil)
		return err
	}

	d.layout = &dimensionLayout{}
	if err := d.findTimes(node); err != nil {
		return err
	}
	if err := d.findFlagAndSurrogate(input); err != nil {
		return err
	}
	if err := d.matchAttributes(node, input); err != nil {
		return err
	}

	return d.makeInserter()
}

func (d *Dimension) findTimeColumn(property, name string) (connectors.Column, error) {
	found := d.findColumn(name)
	if found == nil {
		return connectors.Column{}, components.InvalidPropertyf(property,
			"%s has no column %q; name the one that it has for this, or add it", d.Name(), name)
	}

	column := *found
	if column.Untyped {
		column.Type = record.Type{}
	}
	if !column.Type.Kind.HasDate() && column.Type.Kind != record.Text {
		return column, components.InvalidPropertyf(property, "%s is %s, and must be a date or a timestamp", column.Name, column.Native)
	}
	return column, nil
}

func (d *Dimension) findTimes(node components.Node) (err error) {
	l := d.layout
	l.from, err = d.findTimeColumn("valid_from", d.ValidFrom)
	if err != nil {
		return err
	}

	l.to, err = d.findTimeColumn("valid_to", d.ValidTo)
	if err != nil {
		return err
	}
	if l.to.Name == l.from.Name || l.to.Type.Kind != l.from.Type.Kind {
		return components.InvalidPropertyf("valid_to", "must be another column of the same type as %s", l.from.Name)
	}

	if d.asOf.given != nil {
		l.loadTime, err = timeIn(l.from, d.asOf.given.Text)
	} else {
		l.loadTime, err = nowIn(l.from, node)
	}
	if err != nil {
		return components.ErrorIn("as_of", err)
	}

	return d.findOpenEnd()
}

func (d *Dimension) findOpenEnd() error {
	l := d.layout
	if d.OpenEnd == "" && l.to.NotNull {
		return components.InvalidPropertyf("open_end",
			"%s cannot be NULL, so give the value that it has while a version is current", l.to.Name)
	}
	if d.OpenEnd == "" {
		l.openEnd = record.Value{Type: l.to.Type, Null: true}
		return nil
	}

	end, err := timeIn(l.to, d.OpenEnd)
	if err != nil {
		return components.ErrorIn("open_end", err)
	}
	l.openEnd = end.Value
	return nil
}

// DefaultCurrentFlag is the one name of that column which a table may lack.
const DefaultCurrentFlag = "is_current"

func (d *Dimension) findFlagAndSurrogate(input record.Schema) error {
	l, table := d.layout, d.writer.Found
	l.current = d.findColumn(d.IsCurrent)
	switch {
	case l.current == nil && d.IsCurrent != DefaultCurrentFlag:
		return components.InvalidPropertyf("is_current", "%s has no column %q", d.Name(), d.IsCurrent)
	case l.current != nil && l.current.Generated:
		l.current = nil
	case l.current != nil && l.current.Untyped:
		l.current = &connectors.Column{Field: record.Field{Name: l.current.Name, Type: record.Type{Kind: record.Boolean}}}
	}

	name := d.surrogateName()
	if d.SurrogateKey == "" && len(table.Key) == 1 {
		name = table.Key[0]
	}

	found := d.findColumn(name)
	isNumber := found != nil && (found.Type.Kind == record.Integer || found.Type.Kind == record.Decimal)
	switch {
	case len(table.Key) > 0 && !slices.ContainsFunc(table.Key, func(name string) bool { return !d.isInKey(input, name) }):
		return components.InvalidPropertyf("key", "the primary key of %s allows only one row for each key, and so no history; "+
			"give it a surrogate key", d.Name())
	case isNumber && input.Index(name) < 0:
		l.surrogate = found
	case d.SurrogateKey != "":
		return components.InvalidPropertyf("surrogate_key", "%s has no column of whole numbers that is named %q", d.Name(), name)
	}
	return nil
}

func (d *Dimension) isInKey(input record.Schema, column string) bool {
	at := input.Index(column)
	return at >= 0 && slices.Contains(d.Key, input[at].Name)
}

func (d *Dimension) matchAttributes(node components.Node, input record.Schema) (err error) {
	l, w := d.layout, &d.writer
	w.Fields = nil
	for _, field := range input {
		column, isAsOf := d.findColumn(field.Name), field.Name == d.asOf.column
		switch {
		case isAsOf && (column == nil || column.Name == l.from.Name):
			continue
		case column == nil || column.Generated:
			return components.ErrorIn("table", noSuchColumn(w.Found, field.Name))
		case slices.Contains(d.Overwrite, field.Name):
			l.roles = append(l.roles, versions.Overwritten)
		case isAsOf:
			l.roles = append(l.roles, versions.Untracked)
		default:
			l.roles = append(l.roles, versions.Tracked)
		}

		if slices.Contains(d.Key, field.Name) {
			l.key = append(l.key, len(w.Fields))
		}
		w.Fields = append(w.Fields, FieldPair{TableField: column.Name, StreamField: field.Name})
	}

	if d.asOf.column != "" {
		w.Fields = append(w.Fields, FieldPair{TableField: l.from.Name, StreamField: d.asOf.column})
	}

	w.Converter, err = w.NewConverter(input, node.RejectRow)
	if err != nil {
		return err
	}

	l.attributes = w.Converter.Columns[:len(l.roles)]
	if d.asOf.column != "" {
		w.Converter.Columns[len(l.roles)].NotNull = true
	}
	return nil
}

// makeInserter has a refused version stop the load, since the one before it has been closed by then.
func (d *Dimension) makeInserter() (err error) {
	l := d.layout
	schema := connectors.SchemaOf(slices.Concat(l.attributes, l.ownColumns(l.numbersVersions())))
	for i := range schema {
		schema[i].Source.SpecialValues = true // a stored value may go on into a new version
	}

	plain := Destination{Location: d.Location, Found: d.writer.Found}
	l.inserter, err = plain.NewConverter(schema, func(batch *record.Batch, row int, field string, reason error) error {
		origin := batch.Origins[row]
		if field != "" {
			field += ": "
		}
		return errcode.Of(reason).Errorf("%s line %d: %s%v. The history of its key would have a gap, so nothing was committed",
			origin.File, origin.Line, field, reason)
	})
	return err
}

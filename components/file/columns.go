package file

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/formats"
	"stevedore/internal/formats/spelling"
	"stevedore/internal/message"
)

// This file settles the columns of Read file: their names, their types and their spellings.

// named gives blank and repeated names of a header names of their own.
func named(header []string) record.Schema {
	schema, taken, repeats := make(record.Schema, len(header)), map[string]bool{}, map[string]int{}
	own := map[string]bool{} // a made-up name never takes that of a later column
	for _, name := range header {
		own[name] = true
	}
	for i, name := range header {
		if name == "" {
			name = "column_" + strconv.Itoa(i+1)
		}
		for base := name; taken[name] || own[name] && name != header[i]; {
			repeats[base]++
			name = base + "_" + strconv.Itoa(repeats[base]+1)
		}
		schema[i].Name, taken[name] = name, true
	}
	return schema
}

// nameColumns makes the schema from the first file, and finds its columns in every file.
func (r *reader) nameColumns(node components.Node, wanted record.Schema) error {
	if err := r.shareKeys(node, wanted); err != nil {
		return err
	}
	first := r.sources[0]
	r.schema = named(first.Names)
	byPosition := !first.hasNames && slices.ContainsFunc(r.Columns, func(c column) bool { return r.schema.Index(c.Name) < 0 })
	switch {
	case byPosition && len(r.Columns) > len(r.schema):
		return faultIn("columns", "lists %d columns, and %s has %d", len(r.Columns), first.name, len(r.schema))
	case byPosition:
		names := r.schema.Names()
		for i, c := range r.Columns {
			names[i] = c.Name
		}
		r.schema = named(names)
	case !first.hasNames && len(r.Columns) == 0 && len(wanted) == len(r.schema):
		r.schema = named(wanted.Names())
	}
	for _, s := range r.sources {
		inOrder := !s.hasNames || slices.Equal(s.Names, first.Names)
		if s != first && inOrder && len(s.Names) == len(first.Names) {
			s.cutting.Cells = first.cutting.Cells
			continue
		}
		own, taken := named(s.Names), map[int]bool{}
		for i, field := range r.schema {
			if !inOrder {
				i = own.Index(field.Name)
			}
			if i < 0 || len(own) != len(r.schema) || taken[i] {
				return message.FileLayout.Errorf("%s has the columns %s, but %s has %s; read it with another node",
					s.name, strings.Join(own.Names(), ", "), first.name, strings.Join(r.schema.Names(), ", "))
			}
			s.cutting.Cells, taken[i] = append(s.cutting.Cells, i), true
		}
	}
	return nil
}

// shareKeys gives every JSON file the keys of them all, since a record leaves out those for which it has no value.
func (r *reader) shareKeys(node components.Node, wanted record.Schema) error {
	var files []*source
	var keys []string
	known := map[string]bool{}
	for _, s := range r.sources {
		if s.cutting.JSON == nil {
			continue
		}
		files = append(files, s)
		for _, key := range s.Names {
			if !known[key] {
				keys, known[key] = append(keys, key), true
			}
		}
	}
	if len(files) == 0 {
		return nil
	}
	if keys == nil {
		keys = wanted.Names()
	}
	for _, c := range r.Columns {
		if len(known) == 0 && len(wanted) == 0 {
			keys = append(keys, c.Name)
		}
	}
	if len(keys) == 0 {
		return message.FileLayout.Errorf("%s has no record with a key, so its columns are not known; list them in columns", files[0].name)
	}
	for _, s := range files {
		if len(s.Names) > 0 && len(s.Names) < len(keys) {
			lacking := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return slices.Contains(s.Names, key) })
			node.Log(slog.LevelWarn, fmt.Sprintf("%s: no record has %s, which other files have, so they are NULL", s.name, strings.Join(lacking, ", ")))
		}
		s.Names, s.cutting.JSON.Keys = keys, keys
	}
	return nil
}

// typeColumns applies the user's types and the table's, and returns the columns that have neither.
func (r *reader) typeColumns(wanted record.Schema, input string) (open []int, err error) {
	r.listed = make([]int, len(r.schema))
	for i, c := range r.Columns {
		at := r.schema.Index(c.Name)
		if at < 0 {
			return nil, &components.PropertyError{Property: "columns", Item: i + 1, Err: message.UnknownColumn.Errorf(
				"%s has no column %q; it has %s", input, c.Name, strings.Join(r.schema.Names(), ", "))}
		}
		r.listed[at] = i + 1
	}
	for i, field := range r.schema {
		if own := r.columnOptions(i).Type; own != nil {
			r.schema[i].Type = *own
		} else if at := wanted.Index(field.Name); at >= 0 {
			r.schema[i].Type = wanted[at].Type
		} else if r.AllText {
			r.schema[i].Type = record.Type{}
		} else {
			open = append(open, i)
		}
	}
	return open, nil
}

func (r *reader) columnOptions(i int) column {
	if r.listed[i] == 0 {
		return column{}
	}
	return r.Columns[r.listed[i]-1]
}

// declaredType returns the type that every file gives a column, if they agree on one.
func (r *reader) declaredType(i int) (as record.Type, ok bool) {
	for _, s := range r.sources {
		if s.Types == nil || ok && s.Types[s.cutting.Cells[i]] != as {
			return record.Type{}, false
		}
		as, ok = s.Types[s.cutting.Cells[i]], true
	}
	return as, ok
}

// sampleRows is how many rows the types are proposed from while a script is designed.
// Fewer will do once they take sampleBytes.
const sampleRows, sampleBytes = 5000, 8 << 20

func (r *reader) settleColumns(ctx context.Context, node components.Node) error {
	wanted := connectors.SchemaOf(node.Wanted())
	if err := r.nameColumns(node, wanted); err != nil {
		return err
	}
	untyped, err := r.typeColumns(wanted, r.sources[0].name)
	if err != nil {
		return err
	}
	var open []int
	for i, field := range r.schema {
		_, isUntyped := slices.BinarySearch(untyped, i)
		switch declared, isDeclared := r.declaredType(i); {
		case isUntyped && isDeclared:
			r.schema[i].Type = declared
		case isUntyped:
			open, r.surveyed = append(open, i), append(r.surveyed, i)
		case field.Type.Kind != record.Text && declared.Kind == record.Text:
			r.surveyed = append(r.surveyed, i)
		}
	}
	limit := sampleRows
	if len(open) > 0 && !node.Designing() {
		limit = 0
	}
	profiles, complete, err := r.survey(ctx, limit)
	if err != nil {
		return err
	}
	if r.sample = habitsOf(profiles); complete || node.Designing() {
		r.whole = r.sample
	}
	r.spellings.CommaLikely = slices.ContainsFunc(profiles, (*spelling.Profile).HasDecimalCommas) ||
		slices.ContainsFunc(r.sources, func(s *source) bool { return s.cutting.Delimited != nil && s.cutting.Delimited.Delimiter == ";" })
	for _, i := range open {
		var doubt string
		if r.schema[i].Type, doubt = profiles[i].Propose(r.spellingsOf(i)); doubt != "" {
			node.Log(slog.LevelWarn, fmt.Sprintf("the column %s is read as text: %s", r.schema[i].Name, doubt))
		} else if profiles[i].MayBeExcelDates() && isNumeric(r.schema[i].Type.Kind) {
			node.Log(slog.LevelWarn, fmt.Sprintf("the column %s is read as numbers, which could all be Excel's dates; if they are, give it the type date or timestamp and the format excel", r.schema[i].Name))
		}
	}
	return nil
}

func habitsOf(profiles []*spelling.Profile) []spelling.Habits {
	habits := make([]spelling.Habits, len(profiles))
	for i, profile := range profiles {
		habits[i] = profile.Habits()
	}
	return habits
}

// wholeHabits makes one more pass over the input, the first time that a value's spelling needs it.
func (r *reader) wholeHabits(ctx context.Context, column int) spelling.Habits {
	if r.whole == nil {
		profiles, _, err := r.survey(ctx, 0)
		r.whole, r.surveyErr, r.noted = habitsOf(profiles), err, nil
	}
	return r.whole[column]
}

// survey profiles the columns that are not known to be text, over a number of rows or, with 0, all.
func (r *reader) survey(ctx context.Context, limit int) (profiles []*spelling.Profile, complete bool, err error) {
	profiles, blanks := make([]*spelling.Profile, len(r.schema)), make([]blanks, len(r.schema))
	for i := range profiles {
		profiles[i], blanks[i] = &spelling.Profile{}, r.blanksOf(i)
	}
	if len(r.surveyed) == 0 {
		return profiles, true, nil
	}
	complete, err = r.eachRow(ctx, limit, func(s *source, row *formats.Row) {
		for _, i := range r.surveyed {
			if row.Fault == nil {
				blanks[i].addTo(profiles[i], &row.Cells[s.cutting.Cells[i]], row.Line)
			}
		}
	})
	return profiles, complete, err
}

var errEnoughRows = errors.New("enough rows have been read")

// eachRow passes on the input's first rows or, with a limit of 0, all. It tells whether there are no more.
func (r *reader) eachRow(ctx context.Context, limit int, use func(*source, *formats.Row)) (complete bool, err error) {
	count, size := 0, 0
	for _, s := range r.sources {
		_, err := s.each(&pass{}, func(row *formats.Row) error {
			if count++; limit > 0 && (count > limit || size > sampleBytes) {
				return errEnoughRows
			}
			size += len(row.Raw)
			use(s, row)
			return ctx.Err()
		})
		if errors.Is(err, errEnoughRows) {
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
	return true, nil
}

package file

import (
	"bytes"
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
	schema, taken := make(record.Schema, len(header)), map[string]int{}
	for i, name := range header {
		if name == "" {
			name = "column_" + strconv.Itoa(i+1)
		}
		for base := name; taken[name] > 0; {
			taken[base]++
			name = base + "_" + strconv.Itoa(taken[base])
		}
		schema[i].Name, taken[name] = name, 1
	}
	return schema
}

// nameColumns makes the schema from the first file, and finds its columns in every file.
func (r *reader) nameColumns(wanted record.Schema) error {
	first := r.sources[0]
	r.schema = named(first.layout.Names)
	byPosition := !r.Header && slices.ContainsFunc(r.Columns, func(c column) bool { return r.schema.Index(c.Name) < 0 })
	if byPosition && len(r.Columns) > len(r.schema) {
		return faultIn("columns", "lists %d columns, and %s has %d", len(r.Columns), first.name, len(r.schema))
	} else if byPosition {
		for i, c := range r.Columns {
			r.schema[i].Name = c.Name
		}
	} else if !r.Header && len(r.Columns) == 0 && len(wanted) == len(r.schema) {
		r.schema = named(wanted.Names())
	}
	for _, s := range r.sources {
		own := named(s.layout.Names)
		for i, field := range r.schema {
			if r.Header && s != first {
				i = own.Index(field.Name)
			}
			if i < 0 || len(own) != len(r.schema) || s != first && slices.Contains(s.cells, i) {
				return message.FileLayout.Errorf("%s has the columns %s, but %s has %s; read it with another node",
					s.name, strings.Join(own.Names(), ", "), first.name, strings.Join(r.schema.Names(), ", "))
			}
			s.cells = append(s.cells, i)
		}
	}
	return nil
}

// typeColumns applies the user's types and the table's, and returns the columns that have neither.
func (r *reader) typeColumns(wanted record.Schema) (open []int, err error) {
	typed := make([]bool, len(r.schema))
	for i, c := range r.Columns {
		at := r.schema.Index(c.Name)
		if at < 0 {
			return nil, &components.PropertyError{Property: "columns", Item: i + 1, Err: message.UnknownColumn.Errorf(
				"%s has no column %q; it has %s", r.sources[0].name, c.Name, strings.Join(r.schema.Names(), ", "))}
		}
		if c.Type != nil {
			r.schema[at].Type, typed[at] = *c.Type, true
		}
	}
	for i, field := range r.schema {
		if typed[i] {
			continue
		}
		if at := wanted.Index(field.Name); at >= 0 {
			r.schema[i].Type = wanted[at].Type
		} else if !r.AllText {
			open = append(open, i)
		}
	}
	return open, nil
}

// sampleRows is how many rows the types are proposed from while a script is designed.
const sampleRows = 5000

func (r *reader) settleColumns(ctx context.Context, node components.Node, options spelling.Options) error {
	wanted := connectors.SchemaOf(node.Wanted())
	if err := r.nameColumns(wanted); err != nil {
		return err
	}
	open, err := r.typeColumns(wanted)
	if err != nil {
		return err
	}
	r.surveyed = open
	for i, field := range r.schema {
		if field.Type.Kind != record.Text {
			r.surveyed = append(slices.Clip(r.surveyed), i)
		}
	}
	limit := sampleRows
	if len(open) > 0 && !node.Designing() {
		limit = 0
	}
	profiles, err := r.survey(ctx, limit)
	if err != nil {
		return err
	}
	if limit == 0 || node.Designing() {
		r.whole = profiles
	}
	options.CommaLikely = r.sources[0].layout.Delimiter == ";" || slices.ContainsFunc(profiles, (*spelling.Profile).HasDecimalCommas)
	for _, i := range open {
		var doubt string
		if r.schema[i].Type, doubt = profiles[i].Propose(options); doubt != "" {
			node.Log(slog.LevelWarn, fmt.Sprintf("the column %s is read as text: %s", r.schema[i].Name, doubt))
		}
	}
	r.parsers = make([]spelling.Parser, len(r.schema))
	for i := range r.parsers {
		r.parsers[i] = spelling.Parser{Options: options, Sample: profiles[i]}
	}
	return nil
}

// wholeProfile makes one more pass over the input, the first time that a value's spelling needs it.
func (r *reader) wholeProfile(ctx context.Context, column int) *spelling.Profile {
	if r.whole == nil {
		r.whole, r.surveyErr = r.survey(ctx, 0)
	}
	return r.whole[column]
}

// survey profiles the columns that are not known to be text, over a number of rows or, with 0, all.
func (r *reader) survey(ctx context.Context, limit int) ([]*spelling.Profile, error) {
	profiles := make([]*spelling.Profile, len(r.schema))
	for i := range profiles {
		profiles[i] = &spelling.Profile{}
	}
	count := 0
	for _, s := range r.sources {
		pass := *s // with a position of its own
		_, err := pass.each(func(row *formats.Row) error {
			if count++; count == limit+1 && limit > 0 || len(r.surveyed) == 0 {
				return errEnoughRows
			}
			for _, i := range r.surveyed {
				if row.Fault != nil {
					break
				}
				if cell := &row.Cells[s.cells[i]]; !r.isNull(cell, false) {
					profiles[i].Add(bytes.TrimSpace(cell.Text), row.Line)
				}
			}
			return ctx.Err()
		})
		if errors.Is(err, errEnoughRows) {
			break
		} else if err != nil {
			return profiles, err
		}
	}
	return profiles, nil
}

package errordata

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"

	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/jobs"
	"stevedore/projectstore"
)

// An export has the columns of an errors port, then these, and then the rows' own. The first have kept their places,
// for the scripts that correct exports.
const (
	idColumn    = "reject_id"
	checkColumn = "reject_check" // stands for the values that were exported
	keyColumn   = "key"          // only if a row has one
	// ownPrefix goes before the name of a row's own column, if one of the others has that name.
	ownPrefix = "row."
)

var reserved = append(engine.ErrorSchema(), record.Field{Name: idColumn}, record.Field{Name: checkColumn}, record.Field{Name: keyColumn})

func isReserved(name string) bool { return reserved.Index(name) >= 0 }

// headingOf returns what an export calls one of a row's own columns.
func headingOf(field string) string {
	if isReserved(field) || strings.HasPrefix(field, ownPrefix) {
		return ownPrefix + field
	}
	return field
}

// checkOf starts with a letter, so that no spreadsheet takes it for a number.
func checkOf(reject record.Reject) string {
	encoded := append(make([]byte, 0, 512), reject.Node...)
	encoded = append(append(encoded, 0), reject.Raw...)
	for _, value := range reject.Row {
		encoded = append(encoded, 0)
		if value != nil {
			encoded = append(append(encoded, '='), *value...)
		}
	}
	return fmt.Sprintf("x%08x", crc32.ChecksumIEEE(encoded))
}

// Export writes the error data that a query picks to a file, in which a person can correct it for ImportFixes.
func (m Manager) Export(rejects projectstore.RejectQuery, path string) error {
	if err := m.workspace.CheckOutput(workspace.Setup{}, path); err != nil {
		return err
	}
	if err := jobs.Of(m.workspace).CheckNotInput(rejects.Run, path); err != nil {
		return err
	}

	layout, err := m.layOutExport(rejects)
	if err != nil {
		return err
	}

	file, err := newFile(path, layout.schema)
	if err != nil {
		return err
	}
	defer file.Discard()

	err = m.project.Rejects.Each(rejects, 0, -1, func(r projectstore.Reject) error { return file.add(r.Reject, layout.moreCells(r)) })
	if err != nil {
		return err
	}

	return file.Close(context.Background())
}

// exportLayout is the columns of an export. The rows' own are text, since a bad value has no other type.
type exportLayout struct {
	schema  record.Schema
	hasKeys bool
	// places has the column of each value of a Row, by the id of the reject's context.
	places map[int64][]int
}

func (m Manager) layOutExport(rejects projectstore.RejectQuery) (layout exportLayout, err error) {
	layout.places = map[int64][]int{}
	layout.schema = append(engine.ErrorSchema(),
		record.Field{Name: idColumn, Type: record.Type{Kind: record.Integer}}, record.Field{Name: checkColumn})
	origins, err := m.project.Rejects.Origins(rejects.Run)
	if err != nil {
		return layout, err
	}

	layout.hasKeys = origins.HaveKeys
	if layout.hasKeys {
		layout.schema = append(layout.schema, record.Field{Name: keyColumn})
	}

	contexts, err := m.project.Rejects.Contexts(rejects, resolve.LostValue)
	if err != nil {
		return layout, err
	}

	for _, shared := range contexts {
		columns, err := history.RejectSchema(shared.Document)
		if err != nil {
			return layout, err
		}
		for _, field := range columns {
			layout.places[shared.ID] = append(layout.places[shared.ID], layout.place(headingOf(field.Name), layout.places[shared.ID]))
		}
	}

	return layout, nil
}

// place finds or adds the column of a heading. Rows of different nodes share one whose name differs only in letter case.
func (l *exportLayout) place(heading string, taken []int) int {
	at := slices.IndexFunc(l.schema, func(field record.Field) bool { return strings.EqualFold(field.Name, heading) })
	if at < 0 || slices.Contains(taken, at) {
		at = len(l.schema)
		l.schema = append(l.schema, record.Field{Name: heading})
	}
	return at
}

// moreCells returns those that follow the columns of an errors port.
func (l *exportLayout) moreCells(r projectstore.Reject) []*string {
	cells := make([]*string, len(l.schema))
	first := reserved.Index(idColumn)
	cells[first] = new(strconv.FormatInt(r.ID, 10))
	cells[first+1] = new(checkOf(r.Reject))
	if l.hasKeys && r.Key != "" {
		cells[first+2] = &r.Key
	}

	places := l.places[r.ContextID]
	for i := range min(len(places), len(r.Row)) {
		cells[places[i]] = r.Row[i]
	}

	return cells[first:]
}

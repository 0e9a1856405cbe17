package errordata

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/engine/runreport"
	"stevedore/projectstore"
)

// Imported is what ImportFixes has done.
type Imported struct {
	// IDs are the open rejects that the file lists. They are not nil, which as a query's IDs would pick every reject.
	IDs []int64
	// Fixed counts those that it has changed.
	Fixed int
	// Warnings say what differed in the file and was not taken. They have no capital and no full stop.
	Warnings []string
	// Respelled are all the cells that have kept their values, though a spreadsheet has respelled them.
	Respelled []RespelledCell
}

// RespelledCell is a cell of a corrected file that differs from the export, and is no fix.
type RespelledCell struct {
	Line                    int64
	Column, Exported, Found string
}

// ImportFixes reads exported error data that has been corrected, and applies the corrections, all or none.
func (m Manager) ImportFixes(ctx context.Context, runID int64, path string) (Imported, error) {
	file, err := m.readExport(ctx, path)
	if err != nil {
		return Imported{}, err
	}

	in := &importer{fixer: m.newFixer(runID), evidence: newEvidence(), listed: map[int64]bool{}}
	for i := range file.batch.Len() {
		row := exportedRow{correctedFile: file, row: i}
		if err := in.compare(row); err != nil {
			return Imported{}, fmt.Errorf("%s line %d: %w", path, row.line(), err)
		}
	}

	in.evidence.conclude(file)
	for i := range in.rows {
		if err := in.decide(&in.rows[i]); err != nil {
			return Imported{}, fmt.Errorf("%s line %d: %w", path, in.rows[i].line, err)
		}
	}

	imported := Imported{Respelled: in.respelled, IDs: []int64{}}
	err = m.project.Rejects.Edit(func(edit projectstore.EditFunc) error {
		for _, row := range in.rows {
			query := projectstore.RejectQuery{Run: runID, IDs: []int64{row.id}, State: projectstore.StateOpen}
			err := edit(query, func(reject *projectstore.Reject) (bool, error) {
				imported.IDs = append(imported.IDs, row.id)
				changed, err := in.correct(reject, row)
				if changed {
					imported.Fixed++
				}
				return changed, err
			})
			if err != nil {
				return fmt.Errorf("%s line %d: %w", path, row.line, err)
			}
		}

		return nil
	})

	imported.Warnings = in.warnings()
	return imported, err
}

// importer is the state of ImportFixes. It compares all rows first, since some show what has been done to the whole file.
type importer struct {
	*fixer
	evidence *evidence
	listed   map[int64]bool
	rows     []comparedRow

	respelled []RespelledCell
	outdated  []int64  // the lines of the rows that have other values by now
	stray     []string // the headings of the columns that have a value for a row which lacks that field
}

// compare finds how one row of the file differs from what was exported.
func (in *importer) compare(row exportedRow) error {
	reject, err := in.rejectOf(row)
	if err != nil {
		return err
	}
	if in.listed[reject.ID] {
		return errCannotFix(&reject, "is listed twice; keep one")
	}

	in.listed[reject.ID] = true
	columns, err := in.columnsOf(reject)
	if err != nil {
		return err
	}
	if reject.State != projectstore.StateOpen {
		return nil
	}

	exported, isCurrent := asExported(reject.Reject, columns, row)
	if !isCurrent {
		in.outdated = append(in.outdated, row.line())
		return nil
	}

	in.noteStrayCells(row, columns)
	compared := compareRow(row, exported, columns, in.evidence)
	compared.id = reject.ID
	for _, cells := range [][]difference{compared.changes, compared.suspects} {
		for i := range cells {
			if cells[i].isRaw {
				continue
			}
			cells[i].reader, err = in.readerOf(reject, cells[i].field)
			if err != nil {
				return err
			}
		}
	}

	in.rows = append(in.rows, compared)
	return nil
}

// decide leaves in a row's changes all that is to be applied, as a replay will read it.
func (in *importer) decide(row *comparedRow) error {
	if row.conflict != nil {
		return row.conflict
	}

	for _, suspect := range row.suspects {
		suspect.reader.saved = in.evidence.saved
		isFix, err := in.evidence.isFix(suspect)
		switch {
		case err != nil:
			return err
		case isFix:
			row.changes = append(row.changes, suspect)
		default:
			in.respelled = append(in.respelled, RespelledCell{row.line, suspect.field, suspect.exported, suspect.cell})
		}
	}

	for i, change := range row.changes {
		change.reader.saved = in.evidence.saved
		text, err := change.meant()
		if err != nil {
			return err
		}
		row.changes[i].cell = text
	}

	return nil
}

// meant returns the fix that a cell stands for. It refuses one that a spreadsheet may have spoiled as it saved the file.
func (d difference) meant() (string, error) {
	switch {
	case d.isRaw:
		return d.cell, nil
	case isDamaged(d.cell) && !d.isLiteral:
		return "", errcode.AmbiguousValue.Errorf("%s is %q, which a spreadsheet shows in the place of a value; "+
			"type the value as text, or correct an export in .xlsx", d.field, d.cell)
	case d.isStored && d.reader.field.Type.Kind.IsNumeric() && plainNumber.MatchString(d.cell):
		return d.reader.forReplay(d.cell), nil
	}
	return d.reader.settle(d.cell)
}

// noteStrayCells finds values that would be lost, as under a heading that has been changed.
func (in *importer) noteStrayCells(row exportedRow, columns record.Schema) {
	if !hasOwnColumns(row.batch.Schema) {
		return
	}

	isOwn := map[int]bool{}
	for _, field := range columns {
		isOwn[row.column(headingOf(field.Name))] = true
	}

	for i, heading := range row.batch.Schema.Names() {
		if !isOwn[i] && row.batch.Columns[i].Value(row.row).Text != "" && !isReserved(heading) && !slices.Contains(in.stray, heading) {
			in.stray = append(in.stray, heading)
		}
	}
}

// rejectOf finds the one reject that an exported row stands for.
func (in *importer) rejectOf(row exportedRow) (projectstore.Reject, error) {
	query := projectstore.RejectQuery{Run: in.runID}
	name := "line"
	if hasOwnColumns(row.batch.Schema) {
		name = idColumn
	}

	number, ok := row.number(name)
	switch id, hasID := row.number("id"); {
	case !ok:
		return projectstore.Reject{}, errcode.FileLayout.Errorf("its %s is %q, which is not as it was exported", name, row.text(name))
	case name == idColumn:
		query.IDs = []int64{number}
	case hasID: // a file from --rejects has none
		query.IDs = []int64{id}
		fallthrough
	default:
		query.At = &record.Origin{File: row.text("file"), Line: number}
	}

	var found []projectstore.Reject
	err := in.manager.project.Rejects.Each(query, 0, -1, func(r projectstore.Reject) error {
		found = append(found, r)
		return nil
	})

	// Neither need match: it may have failed further on since it was exported, and its raw text may be what was corrected.
	found = prefer(found, func(r projectstore.Reject) bool { return r.Node == row.text("node") })
	found = prefer(found, func(r projectstore.Reject) bool { return r.Raw == row.text("raw") })

	switch {
	case err != nil:
		return projectstore.Reject{}, err
	case len(found) == 0:
		return projectstore.Reject{}, errcode.WrongUsage.Errorf(
			"this row is not in the error data of run %d; take an export of that run, and change only the rows' values", in.runID)
	case len(found) > 1:
		return found[0], errCannotFix(&found[0], "stands for %d rejects; take it out of the file, and fix each with `stevedore fix --id`",
			len(found))
	}

	return found[0], nil
}

// prefer returns the rejects that match, or all of them if none does.
func prefer(rejects []projectstore.Reject, matches func(projectstore.Reject) bool) []projectstore.Reject {
	var matching []projectstore.Reject
	for _, reject := range rejects {
		if matches(reject) {
			matching = append(matching, reject)
		}
	}
	if len(matching) == 0 {
		return rejects
	}
	return matching
}

// asExported returns a reject without the fixes that were made after the export, so that an untouched cell undoes none of them.
// It returns false if a replay has given the row other values since.
func asExported(reject record.Reject, columns record.Schema, row exportedRow) (exported record.Reject, ok bool) {
	if !hasOwnColumns(row.batch.Schema) {
		return reject, true
	}

	check := strings.ToLower(strings.TrimSpace(row.text(checkColumn)))
	exported = reject
	exported.Row = slices.Clone(reject.Row)
	for checkOf(exported) != check && len(exported.Fixes) > 0 {
		last := len(exported.Fixes) - 1
		undo(&exported, exported.Fixes[last], columns)
		exported.Fixes = exported.Fixes[:last]
	}

	if checkOf(exported) == check {
		return exported, true
	}

	// The file's raw text has been taken before, and the row is yet to be split.
	return reject, reject.Row == nil && compareCell(row.text("raw"), reject.Raw) == untouched
}

// correct applies what was changed in a row.
func (in *importer) correct(reject *projectstore.Reject, row comparedRow) (changed bool, err error) {
	hasRaw := slices.ContainsFunc(row.changes, func(change difference) bool { return change.isRaw })
	switch {
	case hasRaw && len(row.changes) > 1:
		return false, errcode.WrongUsage.Errorf("both a value and the raw text of %s differ from this run's; "+
			"correct only one, in an export of this run", reject.Place())
	case hasRaw:
		return fixRawText(reject, Fix{Raw: true, Text: row.changes[0].cell})
	}

	for _, change := range row.changes {
		columns, err := in.columnsOf(*reject)
		if err != nil {
			return false, err
		}
		if at := columns.Index(change.field); at >= 0 && reject.Row != nil && textOf(reject.Row[at]) == change.cell {
			continue // the file has been taken before
		}

		if _, err := fixField(reject, Fix{Field: change.field, Text: change.cell}, columns, nil); err != nil {
			return false, err
		}
		changed = true
	}

	return changed, nil
}

func (in *importer) warnings() (warnings []string) {
	if len(in.outdated) > 0 {
		warnings = append(warnings, fmt.Sprintf("%s left out, the first on line %d: a replay or a fix has changed their values "+
			"since the export, so export them again", runreport.Rows(int64(len(in.outdated))), in.outdated[0]))
	}

	if in.stray != nil {
		warnings = append(warnings, "values were not taken from columns that their rows do not have: "+strings.Join(in.stray, ", "))
	}

	return warnings
}

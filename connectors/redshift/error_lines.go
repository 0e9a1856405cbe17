package redshift

import (
	"context"
	"slices"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi/copyreport"
)

// This file finds the row of a load that an error's file and line stand for.

// part is a staged file. It remembers only the rows that are not one line each.
type part struct {
	path           string
	firstRow, rows int
	irregular      []irregularRow
	hasLines       bool
}

// irregularRow takes several lines, or none if it went by INSERT.
type irregularRow struct{ row, lines int32 }

func (p *part) note(lines int) {
	if lines != 1 {
		p.irregular = append(p.irregular, irregularRow{int32(p.rows), int32(lines)})
	}
	p.rows++
	p.hasLines = p.hasLines || lines > 0
}

// rowAt returns the load's row at a line number, or -1. Unless byLine is set, the number counts rows.
func (p *part) rowAt(number int, byLine bool) int {
	row := number - 1 // if every row before it were regular
	for _, odd := range p.irregular {
		if row < int(odd.row) {
			break
		}
		lines := int(odd.lines)
		if !byLine {
			lines = min(lines, 1)
		}
		if row < int(odd.row)+lines {
			return p.firstRow + int(odd.row)
		}
		row -= lines - 1
	}

	if row < 0 || row >= p.rows {
		return -1
	}

	return p.firstRow + row
}

// errorRow is an error row, as much of it as a refusal needs.
type errorRow struct {
	part, line int
	column     string
	reason     error
}

func (l *s3Loader) refuseErrorRows(ctx context.Context, errorRows []errorRow, refuse func(connectors.Refusal)) (err error) {
	byLine := true
	isAmbiguous := func(f errorRow) bool {
		return f.part >= 0 && l.parts[f.part].rowAt(f.line, true) != l.parts[f.part].rowAt(f.line, false)
	}
	if slices.ContainsFunc(errorRows, isAmbiguous) {
		byLine, err = l.countsLines(ctx)
		if err != nil {
			return err
		}
	}

	for _, f := range errorRows {
		if f.part < 0 || l.parts[f.part].rowAt(f.line, byLine) < 0 {
			return errcode.ErrorsUnlisted.Errorf("Redshift refused a row that cannot be traced to its source: %v", f.reason)
		}
		refuse(connectors.Refusal{Row: l.parts[f.part].rowAt(f.line, byLine), Column: f.column, Err: f.reason})
	}

	return nil
}

// countsLines asks the server whether line_number counts the line breaks inside values, which its manual does not say.
// It loads a row of two lines and then a bad row into a temporary table.
func (l *s3Loader) countsLines(ctx context.Context) (bool, error) {
	s := l.session
	probe := destination{uniqueName("stevedore_"), []connectors.Column{{Field: record.Field{Name: "t"}}, {Field: record.Field{Name: "n"}}}}
	path, err := l.put(ctx, "probe.csv", []byte("\"two\nlines\",1\nprobe,bad\n"))
	if err == nil {
		err = s.Run(ctx, "CREATE TEMP TABLE "+probe.table+" (t varchar(9), n integer)")
	}
	if err != nil {
		return false, err
	}

	run, err := l.run(ctx, probe, path, "")
	if err != nil {
		return false, err
	}
	if run.failure != nil {
		return false, run.failure
	}

	if s.tx.isRolledBack { // this cluster lists error rows only then
		err = s.rollBack(ctx)
	} else {
		err = s.Run(ctx, "DROP TABLE "+probe.table)
	}

	var line int64
	run.HasErrors = true
	if err == nil {
		err = s.listErrors(ctx, run, func(row copyreport.Row) error {
			line = row.Int(copyreport.Line)
			return nil
		})
	}

	if err == nil && line != 2 && line != 3 {
		err = errcode.ErrorsUnlisted.Errorf(
			"cannot tell how Redshift numbers the lines of values with line breaks, so its error rows cannot be traced")
	}

	return line == 3, err
}

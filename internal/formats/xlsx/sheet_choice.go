package xlsx

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/formats/headerline"
)

// This file chooses the sheet to read.

// otherSheet is one that shows and has values, but is not the first such.
type otherSheet struct {
	name string
	rows []headerline.SampleRow
}

func (b *workbook) sheetNames() (names []string) {
	for _, entry := range b.sheets {
		names = append(names, entry.Name)
	}
	return names
}

// chooseSheet also returns the sheets that it passed over, unless the user named one.
func (l *Layout) chooseSheet(b *workbook) (others []otherSheet, err error) {
	names := b.sheetNames()
	if wanted := l.options.Sheet; wanted != "" {
		isWanted := func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), strings.TrimSpace(wanted)) }
		i := slices.IndexFunc(names, isWanted)
		if number, err := strconv.Atoi(wanted); i < 0 && err == nil && number <= len(names) {
			i = number - 1
		}
		if i < 0 {
			return nil, errcode.FileLayout.Errorf("it has no sheet %q; set sheet to one of %q", wanted, names)
		}
		l.sheet = b.sheets[i]
		return nil, nil
	}

	const enoughToTell = 20
	found := false
	for _, entry := range b.sheets {
		if entry.State != "" && entry.State != "visible" {
			continue
		}
		switch rows, err := b.sampleRows(entry, 0, enoughToTell); {
		case err != nil:
			return nil, err
		case len(rows) > 0 && found:
			others = append(others, otherSheet{entry.Name, rows})
		case len(rows) > 0:
			l.sheet, found = entry, true
		}
	}

	if !found {
		return nil, errcode.FileLayout.Errorf("no sheet that shows has any value, so its columns are not known; its sheets are %q", names)
	}

	return others, nil
}

// checkOtherSheets stops if another sheet may be the table, or more of it.
// The names of the target's columns can show that the first is meant.
func (l *Layout) checkOtherSheets(others []otherSheet) error {
	isMeant := l.options.AreColumns(l.Names)
	candidates := []string{l.sheet.Name}
	passed := []string{}
	for _, other := range others {
		hasNames := slices.ContainsFunc(other.rows, func(row headerline.SampleRow) bool {
			return row.Filled >= min(2, len(l.Names)) && l.options.AreColumns(row.Cells)
		})
		if hasNames || !isMeant && other.holdsTable(len(l.Names)) {
			candidates = append(candidates, other.name)
		}
		passed = append(passed, other.name)
	}

	if len(candidates) == 1 || l.options.AnySheet {
		if len(passed) > 0 {
			l.Notes = append(l.Notes, fmt.Sprintf("the sheet %q is read, and not %q", l.sheet.Name, passed))
		}
		return nil
	}

	var answers []errcode.Answer
	for _, name := range candidates {
		answers = append(answers, errcode.PropertyAnswer("Read "+name, "sheet", name))
	}

	err := errcode.FileLayout.Errorf("each of the sheets %q may hold the table; set sheet to the one to read", candidates)
	return errcode.WithAnswers(err, answers...)
}

// holdsTable is false for notes, which fill one cell of each row, unless the first sheet is no wider.
func (s otherSheet) holdsTable(firstWidth int) bool {
	rows := 0
	for _, row := range s.rows {
		if row.Filled >= min(2, firstWidth) {
			rows++
		}
	}
	return rows > 1
}

package xlsx

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/xuri/excelize/v2"

	"stevedore/connectors/errcode"
	"stevedore/internal/formats"
)

// sheet gives the rows that a sheet stores, each with its cells from column A to the last that has a value.
type sheet struct {
	*tokens
	book *workbook
	name string

	row          formats.Row
	faults       map[int]error // of the row's broken cells
	text, stored []byte
}

func (b *workbook) openSheet(entry sheetEntry) (*sheet, error) {
	t, err := b.open(entry.part)
	if err != nil {
		return nil, damaged(err)
	}
	return &sheet{tokens: t, book: b, name: entry.Name, faults: map[int]error{}}, nil
}

func attribute(element xml.StartElement, name string) string {
	for _, attr := range element.Attr {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}

func (s *sheet) address(column int) string {
	name, _ := excelize.CoordinatesToCellName(column+1, int(s.row.Line)) // both have been checked
	return s.name + "!" + name
}

func (s *sheet) next() (*formats.Row, error) {
	if s.book.stopped != nil {
		if err := s.book.stopped(); err != nil {
			return nil, err
		}
	}

	for {
		token, err := s.nextToken()
		switch token := token.(type) {
		case xml.StartElement:
			if token.Name.Local == "row" {
				err = s.readRow(token)
				if err == nil {
					return &s.row, nil
				}
			}
		case xml.EndElement:
			if name := token.Name.Local; name == "sheetData" || name == "worksheet" || name == "chartsheet" {
				_, err = io.Copy(io.Discard, s.contents)
				if err == nil { // the checksum comes last
					return nil, io.EOF
				}
			}
		}

		if err != nil {
			return nil, damaged(err)
		}
	}
}

func (s *sheet) readRow(start xml.StartElement) error {
	s.resetLimit()
	line := s.row.Line + 1
	if number := attribute(start, "r"); number != "" {
		line, _ = strconv.ParseInt(number, 10, 64) // 0 is refused next
	}
	if line <= s.row.Line || line > excelize.TotalRows {
		return fmt.Errorf("the row after row %d has no valid number", s.row.Line)
	}

	s.row.Line = line
	s.row.Cells = s.row.Cells[:0]
	s.text = s.text[:0]
	clear(s.faults)
	for column := -1; ; {
		cell, more, err := s.nextCell()
		if !more || err != nil {
			return err
		}
		column, err = columnOf(cell.address, column)
		if err != nil {
			return err
		}
		if err := s.addCell(&cell, column); err != nil {
			return err
		}
	}
}

// storedCell is a <c> element.
type storedCell struct {
	address, kind, style string
	value, formula       []byte
	hasValue             bool
}

// nextCell returns false at the row's end.
func (s *sheet) nextCell() (cell storedCell, more bool, err error) {
	if cell, ok := s.takePlainCell(); ok {
		return cell, true, nil
	}

	for err == nil {
		var token xml.Token
		token, err = s.nextToken()
		switch token := token.(type) {
		case xml.StartElement:
			if token.Name.Local == "c" {
				cell, err = s.decodeCell(token)
				return cell, true, err
			}
		case xml.EndElement:
			if token.Name.Local == "row" {
				return cell, false, nil
			}
		}
	}

	return cell, false, err
}

func columnOf(address string, previous int) (column int, err error) {
	number := previous + 2
	if address != "" {
		number, _, err = excelize.CellNameToCoordinates(address)
	}
	if err == nil && (number-1 <= previous || number > formats.MaxColumns) {
		err = errors.New("the cells of a row are out of order")
	}
	return number - 1, err
}

// decodeCell reads a cell of any form.
func (s *sheet) decodeCell(start xml.StartElement) (cell storedCell, err error) {
	cell = storedCell{address: attribute(start, "r"), kind: attribute(start, "t"), style: attribute(start, "s")}
	for err == nil {
		var token xml.Token
		token, err = s.nextToken()
		switch token := token.(type) {
		case xml.StartElement:
			switch name := token.Name.Local; name {
			case "v", "is":
				s.stored, err = s.appendText(s.stored[:0], name == "is")
				cell.value, cell.hasValue = s.stored, true
			case "f":
				cell.formula, err = s.appendText([]byte("="), false)
			}
		case xml.EndElement:
			if token.Name.Local == "c" {
				return cell, nil
			}
		}
	}

	return cell, err
}

func (s *sheet) addCell(stored *storedCell, column int) error {
	kind := stored.kind
	value := stored.value
	formula := stored.formula
	hasValue := stored.hasValue
	begin := len(s.text)
	var cell formats.Cell
	var fault error
	isText := kind == "str" || kind == "inlineStr"
	isPlaceholder := len(value) == 0 || s.book.uncalculated && string(value) == "0"
	switch {
	case formula != nil && (!hasValue || !isText && isPlaceholder):
		s.text = append(s.text, formula...)
		fault = errors.New("has a formula with no stored result; open the workbook in a spreadsheet program and save it")
	case len(value) == 0 && (formula != nil || !hasValue || !isText): // a formula that gives "" stands for a blank
		return nil
	case kind == "s":
		shared, err := s.book.sharedText(value)
		if err != nil {
			return err
		}
		s.text = append(s.text, shared...)
	case kind == "b":
		s.text = strconv.AppendBool(s.text, string(value) == "1" || string(value) == "true")
	case kind == "e":
		s.text = append(s.text, value...)
		fault = errors.New("holds an error, not a value; correct its formula")
	case kind == "d":
		s.text = append(s.text, bytes.TrimSuffix(value, []byte("Z"))...)
		cell.Form = formats.DateTime // a workbook has no time zones
	case isText:
		s.text = append(s.text, value...)
	default:
		var look style
		if i, _ := strconv.Atoi(cmp.Or(stored.style, "0")); i >= 0 && i < len(s.book.styles) {
			look = s.book.styles[i]
		}
		s.text, cell.Form, fault = s.book.appendNumber(s.text, bytes.TrimSpace(value), look)
		if fault != nil {
			s.text = append(s.text, value...)
		}
	}

	if len(s.text) > formats.MaxRowBytes {
		return formats.TooLong(s.row.Line)
	}

	cell.Text = s.text[begin:]
	cell.Quoted = len(s.text) == begin
	if fault != nil {
		cell.Form = formats.Broken
		s.faults[column] = errcode.UnreadableCell.Errorf("in %s %w", s.address(column), fault)
	}

	s.row.Cells = append(append(s.row.Cells, make([]formats.Cell, column-len(s.row.Cells))...), cell)
	return nil
}

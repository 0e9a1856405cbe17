package workbook

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/xuri/excelize/v2"

	"stevedore/internal/formats"
	"stevedore/internal/message"
)

// sheet gives the rows that a sheet stores, each with its cells from column A to the last that has a value.
type sheet struct {
	*tokens
	book *book
	name string

	row          formats.Row
	faults       map[int]error // of the row's broken cells
	text, stored []byte
}

func (b *book) openSheet(entry sheetEntry) (*sheet, error) {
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
	for {
		token, err := s.inside()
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
				if _, err = io.Copy(io.Discard, s.contents); err == nil { // the checksum comes last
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
	s.allowMore()
	line := s.row.Line + 1
	if number := attribute(start, "r"); number != "" {
		line, _ = strconv.ParseInt(number, 10, 64) // 0 is refused next
	}
	if line <= s.row.Line || line > excelize.TotalRows {
		return fmt.Errorf("the row after row %d has no valid number", s.row.Line)
	}
	s.row.Line, s.row.Cells, s.text = line, s.row.Cells[:0], s.text[:0]
	clear(s.faults)
	for column := -1; ; {
		token, err := s.inside()
		switch token := token.(type) {
		case xml.StartElement:
			if token.Name.Local == "c" {
				if column, err = columnOf(token, column); err == nil {
					err = s.readCell(token, column)
				}
			}
		case xml.EndElement:
			if token.Name.Local == "row" {
				return nil
			}
		}
		if err != nil {
			return err
		}
	}
}

func columnOf(cell xml.StartElement, previous int) (column int, err error) {
	number := previous + 2
	if address := attribute(cell, "r"); address != "" {
		number, _, err = excelize.CellNameToCoordinates(address)
	}
	if err == nil && (number-1 <= previous || number > formats.MaxColumns) {
		err = errors.New("the cells of a row are out of order")
	}
	return number - 1, err
}

// readContents reads a cell's stored value and its formula, if it has them.
func (s *sheet) readContents() (formula []byte, hasValue bool, err error) {
	s.stored = s.stored[:0]
	for err == nil {
		var token xml.Token
		token, err = s.inside()
		switch token := token.(type) {
		case xml.StartElement:
			switch name := token.Name.Local; name {
			case "v", "is":
				s.stored, err = s.appendText(s.stored[:0], name == "is")
				hasValue = true
			case "f":
				formula, err = s.appendText([]byte("="), false)
			}
		case xml.EndElement:
			if token.Name.Local == "c" {
				return formula, hasValue, nil
			}
		}
	}
	return nil, false, err
}

func (s *sheet) readCell(start xml.StartElement, column int) error {
	formula, hasValue, err := s.readContents()
	if err != nil {
		return err
	}
	kind, begin := attribute(start, "t"), len(s.text)
	var cell formats.Cell
	var fault error
	switch isText := kind == "str" || kind == "inlineStr"; {
	case formula != nil && (!hasValue || !isText && (len(s.stored) == 0 || s.book.uncalculated && string(s.stored) == "0")):
		s.text, fault = append(s.text, formula...), errors.New("has a formula with no stored result; open the workbook in a spreadsheet program and save it")
	case len(s.stored) == 0 && (formula != nil || !hasValue || !isText): // a formula that gives "" stands for a blank
		return nil
	case kind == "s":
		shared, err := s.book.sharedText(s.stored)
		if err != nil {
			return err
		}
		s.text = append(s.text, shared...)
	case kind == "b":
		s.text = strconv.AppendBool(s.text, string(s.stored) == "1" || string(s.stored) == "true")
	case kind == "e":
		s.text, fault = append(s.text, s.stored...), errors.New("holds an error, not a value; correct its formula")
	case kind == "d":
		s.text, cell.Form = append(s.text, bytes.TrimSuffix(s.stored, []byte("Z"))...), formats.Moment // a workbook has no time zones
	case isText:
		s.text = append(s.text, s.stored...)
	default:
		var look style
		if i, _ := strconv.Atoi(attribute(start, "s")); i >= 0 && i < len(s.book.styles) {
			look = s.book.styles[i]
		}
		if s.text, cell.Form, fault = s.book.appendNumber(s.text, bytes.TrimSpace(s.stored), look); fault != nil {
			s.text = append(s.text, s.stored...)
		}
	}
	if len(s.text) > formats.MaxRowBytes {
		return formats.TooLong(s.row.Line)
	}
	if cell.Text, cell.Quoted = s.text[begin:], len(s.text) == begin; fault != nil {
		cell.Form, s.faults[column] = formats.Broken, message.UnreadableCell.Errorf("in %s %w", s.address(column), fault)
	}
	s.row.Cells = append(append(s.row.Cells, make([]formats.Cell, column-len(s.row.Cells))...), cell)
	return nil
}

package xmlfile

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/internal/formats"
	_ "stevedore/internal/testkit/testseed"
)

// eachRow reads a whole text. It gives each row twice: as the file gives it, and as a stored reject would be split again.
func eachRow(t require.TestingT, text []byte, flatten bool, use func(names []string, row *formats.Row)) error {
	layout, err := FindLayout(func(use func(io.Reader) error) error { return use(bytes.NewReader(text)) }, Options{})
	if err != nil {
		return err
	}

	root, names, err := Columns([]*Layout{layout}, ColumnOptions{Flatten: flatten})
	require.NoError(t, err)
	layout.Root = root
	layout.Columns = len(names)

	var stored Shape
	encoded, err := json.Marshal(layout.Shape)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(encoded, &stored))

	rows, err := layout.NewReader(bytes.NewReader(text))
	require.NoError(t, err)
	return formats.Copy(formats.RowSink(func(row *formats.Row) error {
		use(names, row)
		if row.Fault == nil {
			require.Equal(t, fmt.Sprint(row.Cells), fmt.Sprint(stored.SplitRow(row.Raw).Cells))
		}
		return nil
	}), rows)
}

type testOrder struct {
	Code  *string  `xml:"code,attr"`
	Name  *string  `xml:"urn:other name"`
	City  *string  `xml:"address>city"`
	Notes []string `xml:"notes>note"`
}

func TestWhatEncodingXMLWritesIsReadBack(t *testing.T) {
	text := rapid.StringOf(rapid.RuneFrom([]rune("a <>&\"']\r\n\t;#é\U0001F600")))
	order := rapid.Custom(func(t *rapid.T) testOrder {
		optional := rapid.Ptr(text, true)
		return testOrder{optional.Draw(t, "code"), optional.Draw(t, "name"), optional.Draw(t, "city"), rapid.SliceOf(text).Draw(t, "notes")}
	})

	rapid.Check(t, func(t *rapid.T) {
		var written struct {
			XMLName xml.Name    `xml:"urn:shop orders"`
			Orders  []testOrder `xml:"order"`
		}
		written.Orders = rapid.SliceOf(order).Draw(t, "orders")
		file, err := xml.MarshalIndent(written, "", rapid.SampledFrom([]string{"", "  "}).Draw(t, "indent"))
		require.NoError(t, err)

		read := []testOrder{}
		require.NoError(t, eachRow(t, file, true, func(names []string, row *formats.Row) {
			require.NoError(t, row.Fault)
			line := bytes.Split(file, []byte("\n"))[row.Line-1]
			require.Contains(t, string(line), "<order")
			read = append(read, orderOf(t, names, row))
		}))
		require.Equal(t, written.Orders, read)

		cut := rapid.IntRange(0, len(file)-1).Draw(t, "cut")
		require.Error(t, eachRow(t, file[:cut], true, func([]string, *formats.Row) {}))
	})
}

func orderOf(t *rapid.T, names []string, row *formats.Row) testOrder {
	order := testOrder{Notes: []string{}}
	for i, cell := range row.Cells {
		if len(cell.Text) == 0 && !cell.Quoted {
			continue
		}
		switch names[i] {
		case "code":
			order.Code = new(string(cell.Text))
		case "name":
			order.Name = new(string(cell.Text))
		case "address.city":
			order.City = new(string(cell.Text))
		case "notes.note":
			require.NoError(t, json.Unmarshal(cell.Text, &order.Notes))
		}
	}
	return order
}

// FuzzReader checks that a json value is JSON, and that a record which encoding/xml can read has no tags that seem not to nest.
func FuzzReader(f *testing.F) {
	for _, seed := range []string{
		`<?xml version="1.0"?><!DOCTYPE as [<!-- ' --><!ENTITY e "x">]><as><a b='>'>&e;<![CDATA[</a>]]></a><a/></as>`,
		`<as xmlns:p="u"><a><p:b c="1">x<d/></p:b><b><e>1</e><e/></b><b/></a><!-- <a> --></as>`,
	} {
		f.Add([]byte(seed), false)
		f.Add([]byte(seed), true)
	}

	f.Fuzz(func(t *testing.T, text []byte, flatten bool) {
		err := eachRow(t, text, flatten, func(_ []string, row *formats.Row) {
			for _, cell := range row.Cells {
				require.True(t, row.Fault != nil || cell.Form != formats.Nested || json.Valid(cell.Text), "%s", cell.Text)
			}
		})
		if err != nil && strings.Contains(err.Error(), "does not close") && !bytes.Contains(text, []byte("<!")) {
			require.False(t, isWellFormed(text), "%v", err)
		}
	})
}

func isWellFormed(text []byte) bool {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	for {
		if _, err := decoder.Token(); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}

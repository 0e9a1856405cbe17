package file

import (
	"strings"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/formats/delimited"
	"stevedore/internal/formats/spelling"
)

var readSpec = components.Spec{
	Type: "file.read", Title: "Read file", Summary: "Rows from CSV and other delimited text", Icon: "file-in",
	Category: components.Sources, Role: components.Source, Caption: "path",
	Help: "Reads delimited text. A column takes the type that you give it, or else that of the table it goes to, " +
		"or else the narrowest type that fits the whole input. A row that does not fit becomes error data.",
	Outputs: []components.Port{{Name: "out", Label: "Rows"}},
	Properties: []components.Property{
		{Name: "path", Label: "File", Kind: components.InputPath, Required: true, Variables: true, Help: "A path, or s3://bucket/key. * and ? match several files. A name that ends in .gz is unpacked."},
		{Name: "columns", Label: "Columns", Kind: components.Columns, Help: "Correct a proposed type here. In a file with no header, the list also names the columns, in order.",
			Fields: []components.Property{
				{Name: "name", Label: "Name", Kind: components.Text, Required: true},
				{Name: "type", Label: "Type", Kind: components.DataType},
			}},
		option("Layout", "format", "Format", components.Choice, "auto", "auto goes by the file's ending.", "auto", "csv"),
		option("Layout", "delimiter", "Delimiter", components.Text, "", "Any text, or tab. If empty, it is found: comma, semicolon, tab or pipe."),
		option("Layout", "header", "First row names the columns", components.Boolean, "true", ""),
		option("Layout", "encoding", "Encoding", components.Text, "utf-8", "Such as windows-1252 or shift_jis. It is never guessed, but a byte order mark wins."),
		option("Values", "date_order", "Date order", components.Choice, "auto", "How to read 01/02/2026. auto goes by the whole column, and never guesses.", "auto", "dmy", "mdy"),
		option("Values", "decimal_mark", "Decimal mark", components.Choice, "auto", "How to read 4,500. auto goes by the whole column, and never guesses.", "auto", ".", ","),
		option("Values", "null", "NULL marker", components.Text, "", `Such as NULL or \N. An empty field with no quotes is always NULL.`),
		option("Values", "time_zone", "Time zone", components.Text, "", "Such as Europe/Paris, for times with no offset that go to a timestamptz column."),
		option("Values", "trim", "Trim spaces around text", components.Boolean, "false", "Quoted values are left alone."),
		option("Values", "all_text", "Propose only text", components.Boolean, "false", ""),
		option("Advanced", "quote", "Quote", components.Text, `"`, "One character, or none."),
		option("Advanced", "escape", "Escape", components.Text, "", `Such as \, where a file has \" for a quote. A doubled quote always works.`),
		option("Advanced", "skip_lines", "Lines above the header", components.Integer, "", "If empty, a title above the header is found and skipped, with a warning."),
		option("Advanced", "skip_footer", "Rows to skip at the end", components.Integer, "0", "Such as a row of totals."),
		option("Advanced", "keep_blank_rows", "Keep blank rows", components.Boolean, "false", "Reads a row of empty fields as NULLs."),
		option("Advanced", "more_paths", "More files", components.Names, "", "They are read after the first, and matched to it by column name."),
		storeProperty,
	},
	New: func() components.Step { return &reader{} },
}

func option(group, name, label string, kind components.PropertyKind, initial, help string, choices ...string) components.Property {
	return components.Property{Name: name, Label: label, Group: group, Kind: kind, Default: initial, Help: help, Choices: choices, Variables: true}
}

type column struct {
	Name string       `json:"name"`
	Type *record.Type `json:"type"`
}

// readOptions is the properties of Read file.
type readOptions struct {
	Path       string   `json:"path"`
	Connection string   `json:"connection"`
	MorePaths  []string `json:"more_paths"`
	Format     string   `json:"format"`
	Columns    []column `json:"columns"`

	Delimiter     string `json:"delimiter"`
	Quote         string `json:"quote"`
	Escape        string `json:"escape"`
	Header        bool   `json:"header"`
	Encoding      string `json:"encoding"`
	SkipLines     *int   `json:"skip_lines"`
	SkipFooter    int    `json:"skip_footer"`
	KeepBlankRows bool   `json:"keep_blank_rows"`

	DateOrder   string `json:"date_order"`
	DecimalMark string `json:"decimal_mark"`
	Null        string `json:"null"`
	TimeZone    string `json:"time_zone"`
	Trim        bool   `json:"trim"`
	AllText     bool   `json:"all_text"`
}

func (o *readOptions) layout() (options delimited.Options, decoder encoding.Encoding, err error) {
	options = delimited.Options{Header: o.Header, SkipLines: o.SkipLines, SkipFooter: o.SkipFooter, KeepBlankRows: o.KeepBlankRows}
	if options.Delimiter, err = delimiterOf(o.Delimiter); err != nil {
		return options, nil, err
	}
	if options.Quote, err = o.character("quote", o.Quote); err != nil {
		return options, nil, err
	}
	if options.Escape, err = o.character("escape", o.Escape); err != nil {
		return options, nil, err
	}
	if decoder, err = htmlindex.Get(o.Encoding); err != nil {
		return options, nil, faultIn("encoding", "%q is not an encoding; use a name such as utf-8, utf-16le, windows-1252 or shift_jis", o.Encoding)
	}
	if options.Decoded = decoder != unicode.UTF8; !options.Decoded {
		decoder = encoding.Nop // so that bad bytes reach the error data as they are
	}
	return options, decoder, nil
}

func (o *readOptions) character(property, typed string) (byte, error) {
	if typed == "" || strings.EqualFold(typed, "none") {
		return 0, nil
	}
	if len(typed) > 1 || typed[0] <= ' ' || strings.Contains(o.Delimiter, typed) && delimiterNames[o.Delimiter] == "" {
		return 0, faultIn(property, "must be one ASCII character that is not in the delimiter, or none")
	}
	return typed[0], nil
}

func (o *readOptions) spelling() (options spelling.Options, err error) {
	if o.DateOrder != "auto" {
		options.DateOrder = spelling.DateOrder(o.DateOrder)
	}
	if o.DecimalMark != "auto" {
		options.DecimalMark = o.DecimalMark[0]
	}
	if o.TimeZone != "" {
		if options.Zone, err = time.LoadLocation(o.TimeZone); err != nil || options.Zone == time.Local {
			return options, faultIn("time_zone", "%q is not a time zone; use a name such as UTC or Europe/Paris", o.TimeZone)
		}
	}
	return options, nil
}

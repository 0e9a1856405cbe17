package file

import (
	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/formats"
	"stevedore/internal/formats/extrarows"
	"stevedore/internal/incremental/watermark"
)

var readSpec = components.Spec{
	Type: "file.read", Title: "Read file", Summary: "CSV, Excel, JSON, XML or Parquet", Icon: "file-in",
	Category: components.Sources, Role: components.Source, Caption: "path",
	Help: "Reads delimited or fixed-width text, Excel, JSON, JSON Lines, XML and Parquet, also from zip archives. " +
		"A column takes the type that you give it, or else that of the table it goes to, " +
		"or else the narrowest type that fits the whole input. A row that does not fit becomes error data.",
	Keywords: []string{
		"csv", "tsv", "excel", "xlsx", "spreadsheet", "json", "parquet", "fixed width", "delimited", "s3", "import", "extract",
		"text file input", "flat file source", "tfileinputdelimited", "xml", "zip", "sftp",
	},
	Outputs: []components.Port{{Name: "out", Label: "Rows"}, builtinapi.FilesPort},
	Properties: []components.Property{
		{
			Name: "path", Label: "File", Kind: components.InputPath, Required: true, Variables: true, TakesFolder: true,
			Help: "A file, a folder, s3://bucket/key, sftp://host/absolute/path, or - for standard input. " +
				"* and ? match several files, and ** every subfolder.",
		},
		{
			Name: "columns", Label: "Columns", Kind: components.Columns,
			Help: "Correct a proposed type here. In a file with no header, the list also names the columns, in order.",
			Fields: []components.Property{
				{Name: "name", Label: "Name", Kind: components.Text, Required: true, Help: "As the file has it, or as it is renamed."},
				{Name: "type", Label: "Type", Kind: components.DataType, Help: "A value that does not fit it makes its row error data."},
				{
					Name: "format", Label: "Format", Kind: components.Text,
					Help: "For a date or time: such as DD.MM.YYYY HH24:MI, or excel, unix or unix_ms. " +
						"For a number: 1,234.5 or 1.234,5. For a boolean: such as ja/nein.",
				},
				{Name: "null", Label: "NULL marker", Kind: components.Text, Help: "A text that means no value here, such as n/a."},
				{Name: "trim", Label: "Trim", Kind: components.Boolean, Help: "Drops the spaces around text."},
				{Name: "round", Label: "Round", Kind: components.Boolean, Help: "Rounds a number or a time that has too many digits."},
				{Name: "cut", Label: "Cut", Kind: components.Boolean, Help: "Drops the end of text that is too long."},
				{Name: "strip_nul", Label: "Strip NUL", Kind: components.Boolean, Help: "Drops NUL characters."},
			},
		},
		choice("Layout", "format", "Format", "A file whose ending names no format is read as delimited text.", formatLabels,
			auto, formats.CSV, formats.FixedWidth, formats.Excel, formats.JSON, formats.JSONLines, formats.XML, formats.Parquet),
		{
			Name: "members", Label: "Members", Group: "Layout", Kind: components.Text, Variables: true, Applies: mayBeArchive,
			Help: "Zip: the members to read, such as orders-*.csv. If empty, all that hold data.",
		},
		onlyFor(csvOnly, option("Layout", "delimiter", "Delimiter", components.Text, "",
			"Any text, or tab. If empty, it is found: comma, semicolon, tab or pipe.")),
		onlyFor([]string{formats.FixedWidth}, option("Layout", "widths", "Widths", components.Text, "",
			"Fixed width: the characters in each column, such as 6,20,10.")),
		onlyFor(excelOnly, option("Layout", "sheet", "Sheet", components.Text, "",
			"Excel: a name or a number. If empty, the first that has values, unless another holds a table too.")),
		onlyFor(tableFormats, option("Layout", "header", "First row names the columns", components.Boolean, "true",
			"Without a header, the columns are column_1, column_2 and so on.")),
		onlyFor(lineFormats, option("Layout", "pad_short_rows", "Pad short rows", components.Boolean, "false",
			"For rows that leave out their last empty fields.")),
		onlyFor(tableFormats, choice("Layout", "extra_rows", "Totals and notes",
			"Totals that their sums prove are left out, unless they are read as data. "+
				"A row that only looks like totals can stop the run, or be left out with the notes below the table.",
			map[string]string{extrarows.Auto: "Stop if in doubt", extrarows.Skip: "Leave them out", extrarows.Keep: "Read them as data"},
			extrarows.Auto, extrarows.Skip, extrarows.Keep)),
		onlyFor(textFormats, option("Layout", "encoding", "Encoding", components.Text, "utf-8",
			"Such as windows-1252 or shift_jis. It is never guessed, but a byte order mark wins, and XML may declare its own.")),
		onlyFor(excelOnly, option("Layout", "fill_merged", "Repeat merged cells", components.Boolean, "false",
			"Excel: gives each cell of a merged block its value.")),
		onlyFor(excelOnly, option("Layout", "merged_as_null", "Read merged cells once", components.Boolean, "false",
			"Excel: gives the value of a merged block to its first cell, and NULL to the rest.")),
		onlyFor(nestedFormats, option("Layout", "records", "Records", components.Text, "",
			"JSON: the array that holds the rows, such as data.items. XML: the element that is a row, such as order or orders/order. "+
				"A dot is the top level. If empty, it is found.")),
		onlyFor(nestedFormats, option("Layout", "flatten", "Flatten objects", components.Boolean, "false",
			"JSON and XML: makes a column, such as address.city, of each member of a nested object or element.")),
		onlyFor(xmlOnly, option("Layout", "lists", "Repeating children", components.Text, "",
			"XML: elements that are read as a JSON array even where they occur once, such as phone,line.")),
		onlyFor(nestedFormats, choice("Layout", "missing_keys", "Missing keys",
			"JSON and XML: what an upsert does where a record lacks a key or an element.",
			map[string]string{keepMissing: "Keep the stored value", "null": "Store NULL"}, keepMissing, "null")),
		choice("Values", "date_order", "Date order", "How to read 01/02/2026. Otherwise the whole column decides, and never by a guess.",
			map[string]string{auto: byColumn, "dmy": "Day first", "mdy": "Month first"}, auto, "dmy", "mdy"),
		choice("Values", "decimal_mark", "Decimal mark", "How to read 4,500. Otherwise the whole column decides, and never by a guess.",
			map[string]string{auto: byColumn, ".": "Point: 1,234.5", ",": "Comma: 1.234,5"}, auto, ".", ","),
		option("Values", "null", "NULL marker", components.Text, "", `Such as NULL or \N. An empty field with no quotes is always NULL.`),
		option("Values", "time_zone", "Time zone", components.Text, "",
			"Such as Europe/Paris, for times with no offset that go to a timestamptz column."),
		option("Values", "empty_is_null", "Read empty text as NULL", components.Boolean, "false",
			`For a file that has "" where a value is missing.`),
		option("Values", "reject_misfits", "Reject misfits", components.Boolean, "false",
			"A column that is nearly all numbers or dates gets that type, and the rows of its other values are rejected. "+
				"Otherwise one such value makes it text."),
		option("Values", "all_text", "Propose only text", components.Boolean, "false",
			"A column is text unless you or its table give it a type."),
		option("Arrival", "marker", "Marker file", components.Text, "",
			"A file is read only once this lies beside it: a name such as _SUCCESS, or one for each file, such as {name}.done."),
		option("Arrival", "min_age", "Minimum age in seconds", components.Integer, "0",
			"A file is read only once it has not changed for this long."),
		option("Arrival", "wait_seconds", "Seconds to wait", components.Integer, "60",
			"For a file's marker or minimum age. A file that is still not ready is left for the next run."),
		choice("Arrival", "when_no_files", "When no file is ready", "A missing folder fails in any case.",
			map[string]string{failRun: "Fail", skipStage: "Skip the stage"}, failRun, skipStage),
		choice("Arrival", "on_unreadable", "An unreadable file",
			"One that is damaged, of another kind, or has other columns. If it is set aside, it becomes one reject, and the others load.",
			map[string]string{failRun: "Fail", setAside: "Set it aside as error data"}, failRun, setAside),
		option("Names", "tidy_names", "Tidy names", components.Boolean, "false",
			"Lower case with underscores, shortened to the database's limit and kept distinct."),
		{
			Name: "rename", Label: "Rename", Group: "Names", Kind: components.List,
			Help: "Gives columns other names than the file's.",
			Fields: []components.Property{
				{Name: "from", Label: "Old name", Kind: components.Text, Required: true, Variables: true, Help: "As the file has it."},
				{Name: "to", Label: "New name", Kind: components.Text, Required: true, Variables: true, Help: "It is not tidied."},
			},
		},
		option("Names", "leave_out", "Leave out", components.Names, "", "Columns that are not read."),
		option("Rules", "trim", "Trim spaces around text", components.Boolean, "false", "Quoted values in CSV are left alone."),
		option("Rules", "round", "Round to fit", components.Boolean, "false",
			"A number goes to its column's scale, half away from zero, and a time down to the microsecond."),
		option("Rules", "cut", "Cut text to fit", components.Boolean, "false", "Drops the end of text that is too long for its column."),
		option("Rules", "strip_nul", "Strip NUL characters", components.Boolean, "false", "Most databases refuse them."),
		choice("Advanced", "compression", "Compression", "The endings .gz, .zst and .zip stand for gzip, zstd and a zip archive.",
			map[string]string{
				auto: formatLabels[auto], formats.Uncompressed: "None", formats.Gzip: "gzip", formats.Zstd: "zstd", formats.Zip: "zip",
			},
			auto, formats.Uncompressed, formats.Gzip, formats.Zstd, formats.Zip),
		onlyFor(csvOnly, option("Advanced", "quote", "Quote", components.Text, `"`, "One character, or none.")),
		onlyFor(csvOnly, option("Advanced", "escape", "Escape", components.Text, "",
			`Such as \, where a file has \" for a quote. A doubled quote always works.`)),
		onlyFor(tableFormats, option("Advanced", "skip_lines", "Lines above the header", components.Integer, "",
			"If empty, a title is found and skipped, and first lines that are in doubt stop the run.")),
		onlyFor(tableFormats, components.Property{
			Name: "header_lines", Label: "Lines of the header", Group: "Advanced", Kind: components.Integer, Min: 1, Variables: true,
			Help: "The names of several lines are joined. If empty, they are counted.",
		}),
		option("Advanced", "skip_footer", "Rows to skip at the end", components.Integer, "0",
			"Such as notes, or totals that are not proved."),
		onlyFor(tableFormats, option("Advanced", "keep_blank_rows", "Keep blank rows", components.Boolean, "false",
			"Reads a row of empty fields as NULLs.")),
		option("Advanced", "more_paths", "More files", components.Names, "",
			"They are read after the first, and matched to it by column name."),
		choice("Advanced", "after_failure", "Files of a run that never archived them",
			"By default such a file is only archived if it was loaded, and the run stops if it was loaded in part.",
			map[string]string{
				watermark.Auto: "Go by the record", watermark.ReadAgain: "Load them again", watermark.GoOn: "Only archive them",
			},
			watermark.Auto, watermark.ReadAgain, watermark.GoOn),
		storeProperty,
	},
	Variables: []components.Variable{
		counter("trimmed_count", "The values that trim changed."),
		counter("rounded_count", "The values that round changed."),
		counter("cut_count", "The values that cut changed."),
		counter("stripped_count", "The values that strip_nul changed."),
		counter("blank_count", "The blank rows that were skipped."),
		counter("left_out_count", "The other lines that were left out, such as titles and totals."),
	},
	New: func() components.Step { return newReader() },
}

const auto, keepMissing = "auto", "keep"

// The choices of when_no_files and on_unreadable.
const failRun, skipStage, setAside = "fail", "skip", "set_aside"

const byColumn = "As the column shows"

func counter(name, help string) components.Variable {
	return components.Variable{Name: name, Type: record.Type{Kind: record.Integer}, Help: help}
}

func option(group, name, label string, kind components.PropertyKind, initial, help string) components.Property {
	return components.Property{Name: name, Label: label, Group: group, Kind: kind, Default: initial, Help: help, Variables: true}
}

// choice makes the first of the choices the default.
func choice(group, name, label, help string, labels map[string]string, choices ...string) components.Property {
	p := option(group, name, label, components.Choice, choices[0], help)
	p.Choices = choices
	p.ChoiceLabels = labels
	return p
}

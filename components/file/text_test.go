package file_test

import (
	"slices"
	"strings"
	"testing"

	"stevedore/internal/formats"
)

func TestDelimitedText(t *testing.T) {
	const usual = "a:integer b / 1|x / 2|y"
	checkAll(t, "in.csv", []example{
		{"semicolons and CRLF", "a;b\r\n1;x\r\n2;y", "", usual, ""},
		{"tabs and CR", "a\tb\r1\tx\r2\ty\r", "", usual, ""},
		{"a long delimiter", "a~|~b\n1~|~x\n2~|~y\n", `"delimiter": "~|~"`, usual, ""},
		{"Excel's hint", "sep=^\na^b\n1^x\n2^y\n", "", usual, ""},
		{"two delimiters fit", "a,b;c\n1,2;3\n", "", "", "set delimiter"},
		{"a delimiter ends each line", "a,b,\n1,x,\n2,y,\n", "", usual, ""},
		{"a space follows each", "a, b\n1, x\n2, \"y\"\n", "", usual, "part of the delimiter"},
		{"spaces are data", "a,b\n1, x\n2,y \n", "", "a:integer b / 1| x / 2|y ", ""},
		{"a title", "Report\n\na,b\n1,x\n,\n\n2,y\n", "", usual, "line 1 is left out (above the header): Report"},
		{"totals", "b,a\nx,1\nTotal,1\n", "", "b a:integer / x|1", "line 3 is left out"},
		{"a footer", "a,b\n1,x\n2,y\nTotal: 2 rows\n\n", `"skip_footer": 1`, usual, ""},
		{"a repeated header", "a,b\nx,y\na,b\n", "", "a b / x|y", "line 3 is left out"},
		{"no header", "1,x\n2,y\n", `"header": false, "columns": [{"name": "a"}, {"name": "b"}]`, usual, ""},
		{"a header of data", "1,x\n2,y\n", "", "", "turn header off"},
		{"blank and repeated names", "a,,a,a_2\nw,1,y,z\n", "", "a column_2:integer a_3 a_2 / w|1|y|z", ""},
		{"field counts", "a,b\n1,x\n3\n4,z,z\n2,y\n", "", usual + " / !3 wrong_field_count / !4 wrong_field_count", ""},
		{"a stray quote", "a,b\n3,\"open\n1,x\n2,\"y\"\n", "", usual + " / !2 stray_quote", ""},
		{"an inch mark", "a,b\n1,5\" disk\n", "", `a:integer b / 1|5" disk`, ""},
		{"a quoted line that looks like a row", "a,b\n1,\"x\n2,5\"\n", "", "a:integer b / 1|x\n2,5", ""},
		{"quotes everywhere", "\"a\",\"b\"\n\"1\",\"\"\n", "", "a:integer b / 1|", "empty_is_null"},
		{"a blank row in quotes", "\"a\",\"b\"\n\"1\",\"x\"\n\"\",\"\"\n\"2\",\"y\"\n", "", usual, "blank rows skipped: 1"},
		{"empty as NULL", "\"a\",\"b\"\n\"1\",\"\"\n", `"empty_is_null": true`, "a:integer b / 1|NULL", ""},
		{
			"NULL markers", "a,b\n-,\"-\"\n?,?\n1,-\n", `"null": "-", "columns": [{"name": "a", "null": "?"}]`,
			"a:integer b / NULL|- / NULL|? / 1|NULL", "",
		},
		{"another encoding", "a,b\n1,x\n3,M\xfcller\n2,y\n", "", usual + " / !3 invalid_encoding", "set encoding"},
		{"that encoding", "a\nM\xfcller\n", `"encoding": "windows-1252"`, "a / Müller", ""},
		{"Shift JIS", "a\n\x93\x8c\n\x93\n", `"encoding": "shift_jis"`, "a / 東 / !3 invalid_encoding", ""},
		{"UTF-16 with a mark", "\xff\xfea\x00\n\x00\xfc\x00\n\x00\x00\xd8\n\x00", "", "a / ü / !3 invalid_encoding", ""},
		{"UTF-16 without", "a\x00\n\x00", "", "", "utf-16le"},
		{"a misnamed workbook", "PK\x03\x04...", "", "", "set format to xlsx"},
		{"nothing", "", "", "", "it is empty"},
		{"too many columns", strings.Repeat("a,", formats.MaxColumns+1), `"delimiter": ","`, "", "more than 16384 fields"},
		{"too long a row", "a\n" + strings.Repeat("x", formats.MaxRowBytes*2+1), "", "", "longer than 32 MiB"},
	})
}

func TestTheEndingSuggestsTheDelimiter(t *testing.T) {
	checkAll(t, "in.tsv", []example{
		{"one column", "name\nSmith, Jo\nRoy, Al\n", "", "name / Smith, Jo / Roy, Al", ""},
		{"commas in every line", "a,b\tc\nw,x\ty\n", "", "a,b c / w,x|y", ""},
		{"misnamed", "a,b\nx,y\n", "", "a b / x|y", ""},
	})
}

func TestValues(t *testing.T) {
	column := func(values ...string) string { return "v\tw\n" + strings.Join(values, "\t\n") + "\t\n" }
	rows := func(as string, values ...string) string {
		return strings.TrimSuffix("v:"+as, ":text") + " w / " + strings.Join(values, "|NULL / ") + "|NULL"
	}
	after := func(usual string, last ...string) []string {
		return append(slices.Repeat([]string{usual}, 30), last...)
	}
	checkAll(t, "in.tsv", []example{
		{"decimal commas", column("1.234", "(2,5)", "€ 3 000,25"), "", rows("decimal(15,2)", "1234.00", "-2.50", "3000.25"), ""},
		{"thousands", column("4,500", "$1,200.50", "7-", "１２"), "", rows("decimal(15,2)", "4500.00", "1200.50", "-7.00", "12.00"), ""},
		{"a lone 4,500", column("4,500", "12"), "", rows("text", "4,500", "12"), "decimal_mark"},
		{"a column's own mark", column("4,500"), `"columns": [{"name": "v", "format": "1.234,5"}]`, rows("decimal(15,3)", "4.500"), ""},
		{
			"both marks", column("1.5", "2.5", "3,5", "4.500"), typed("v:decimal"),
			rows("decimal", "1.5", "2.5") + " / !4 invalid_number / !5 ambiguous_value", "decimal_mark",
		},
		{
			"a stray point that may group", column(after("1,25", "1.125", "2.5", "3,125")...), typed("v:decimal"),
			rows("decimal", after("1.25", "2.5", "3.125")...) + " / !32 ambiguous_value", "decimal_mark",
		},
		{
			"a stray comma that may group", column(after("1.25", "1,125", "2,5", "3.125")...), typed("v:decimal"),
			rows("decimal", after("1.25", "3.125")...) + " / !32 ambiguous_value / !33 invalid_number", "decimal_mark",
		},
		{
			"a stray among thousands", column(after("1.000,25", "1.125", "2.5")...), typed("v:decimal"),
			rows("decimal", after("1000.25", "1125", "2.5")...), "",
		},
		{"two currencies", column("$1", "€2"), "", rows("text", "$1", "€2"), ""},
		{"zeros in front", column("007", "12"), "", rows("text", "007", "12"), ""},
		{"a long code", column("12345678901234567890"), "", rows("text", "12345678901234567890"), ""},
		{"telephones", column("+4420123", "12E4"), "", rows("text", "+4420123", "12E4"), ""},
		{"addresses", column("192.168.100.200", "10.100.200.150"), "", rows("text", "192.168.100.200", "10.100.200.150"), "or a code"},
		{"grouped codes", column("555 123 456", "555 123 457"), "", rows("text", "555 123 456", "555 123 457"), "or a code"},
		{"day first", column("01/02/2026", "31/01/2026"), "", rows("date", "2026-02-01", "2026-01-31"), ""},
		{"month first", column("1/2/2026 1:05 PM", "1/31/2026"), "", rows("timestamp", "2026-01-02 13:05:00", "2026-01-31 00:00:00"), ""},
		{"either order", column("01/02/2026"), "", rows("text", "01/02/2026"), "date_order"},
		{"both orders", column("13/01/2026", "14/01/2026", "01/13/2026", "01/02/2026"), typed("v:date"),
			rows("date", "2026-01-13", "2026-01-14") + " / !4 invalid_date / !5 ambiguous_value", "date_order"},
		{
			"settled late", column(strings.Split("01/02/2026"+strings.Repeat(" ", 6000)+"02/13/2026", " ")...), typed("v:date"),
			rows("date", "2026-01-02", "2026-02-13"), "",
		},
		{
			"impossible dates", column("2026-02-30", "31 Apr 2026", "3 Jan 2026"), typed("v:date"),
			rows("date", "2026-01-03") + " / !2 invalid_date / !3 invalid_date", "",
		},
		{"a day's number", column("46053"), typed("v:date"), "v:date w / !2 invalid_date", "format to excel"},
		{"days' numbers with no type", column("46053", "45000"), "", rows("integer", "46053", "45000"), "format excel"},
		{"excel", column("46053.5"), typed("v:timestamp as excel"), rows("timestamp", "2026-01-31 12:00:00"), ""},
		{
			"unix", column("1769860800.25", "-0.5"), typed("v:timestamptz as unix"),
			rows("timestamptz", "2026-01-31T12:00:00.25Z", "1969-12-31T23:59:59.5Z"), "",
		},
		{"the wrong unit", column("1769860800250"), typed("v:timestamptz as unix"), "v:timestamptz w / !2 out_of_range", "unit"},
		{"unix_ms", column("1769860800250"), typed("v:timestamp as unix_ms"), rows("timestamp", "2026-01-31 12:00:00.25"), ""},
		{
			"codes", column("01022026", "31022026", "2026-02-01"), typed("v:date as DDMMYYYY"),
			rows("date", "2026-02-01") + " / !3 invalid_date / !4 invalid_date", "DDMMYYYY",
		},
		{
			"codes with an offset", column("2026.31.01 12 +09:00"), typed("v:timestamptz as YYYY.DD.MM HH24 TZH:TZM"),
			rows("timestamptz", "2026-01-31T03:00:00Z"), "",
		},
		{"codes of a time", column("0930"), typed("v:time as HH24MI"), rows("time", "09:30:00"), ""},
		{
			"words", column("Ja", "nein", "yes"), typed("v:boolean as ja/nein"),
			rows("boolean", "true", "false") + " / !4 invalid_boolean", "",
		},
		{"a format with no type", column("1"), `"columns": [{"name": "v", "format": "DDMMYYYY"}]`, "", "another type"},
	})
}

func TestFixedWidth(t *testing.T) {
	const widths = `"widths": "3,5,4"`
	checkAll(t, "in.txt", []example{
		{"padded", "id name qty \r\n  1Zoë    12\r\n\r\n  2        3\r\n", widths, "id:integer name qty:integer / 1|Zoë|12 / 2|NULL|3", ""},
		{"a line cut short", "  1a      12\n  2b      1\n  3c      12!\n", widths + `, "header": false`,
			"column_1:integer column_2 column_3:integer / 1|a|12 / !2 wrong_field_count / !3 wrong_field_count", "add up to 12"},
		{"ragged", "id name note\n  1a    x\n  2b\n", widths, "id:integer name note / 1|a|x / 2|b|NULL", "shorter than the widths"},
		{"no widths", "a", `"format": "fixed"`, "", "widths"},
	})
}

func TestJSON(t *testing.T) {
	const usual = "a:integer b / 1|x / 2|NULL"
	examples := []example{
		{"lines", "\uFEFF{\"a\":1,\"b\":\"x\"}\r\n\r\n{\"a\":2}", "", usual, ""},
		{"an array", "[\n {\"a\": 1,\n  \"b\": \"x\"},\n 7,\n {\"b\": null, \"a\": 2},\n]", "", usual + " / !4 invalid_record", ""},
		{"indented objects", "{\n\"a\": 1, \"b\": \"x\"\n}\n{\n\"a\": 2\n}\n", "", usual, ""},
		{
			"a wrapper", "{\n" + `"meta": {"m": "]"}, "data": {"items": [{"a":1,"b":"x"},{"a":2}], "next": [1]}, "ok": true}`, "",
			usual, `"data.items"`,
		},
		{"a record with an array", "{\n" + `"customer": "Ann", "items": [{"a":1},{"a":2}]}`, "", "", `set records to "items"`},
		{"an empty page", "{\n" + `"count": 0, "errors": [], "results": []}`, typed("a:integer"), "a:integer", `"results"`},
		{"a listed key that no record has", `[{"a":1}]`, typed("a:integer", "b:text"), "a:integer b / 1|NULL", "has these keys: b"},
		{"a misspelt key", `[{"a":1,"qty":2}]`, typed("a:integer", "qyt:text"), "", `no column "qyt"`},
		{"two arrays", "{\n" + `"x": [{"a":1}], "y": [{"a":2}]}`, "", "", "set records"},
		{"pages", `{"x": [{"a":1,"b":"x"}], "y": [{}]}` + "\n" + `{"x": [{"a":2}]}`, `"records": "x"`, usual, ""},
		{"no such array", `{"x": []}`, `"records": "y"`, "", "check records"},
		{"the object itself", `{"x": [{"a":1}]}`, `"records": "."`, `x:json / [{"a":1}]`, ""},
		{"cut short", "[\n{\"a\":1},\n{\"a\":2}", "", "", "cut short"},
		{
			"broken lines",
			`{"a":1,"b":"x"}` + "\n" + `{"a":3,"z":"open` + "\n" + `{"a":3,"a":4}` + "\n" + `{"b":"\ud800"}` + "\n{\"b\":\"\xfc\"}\n" +
				`{"a":2}`, "",
			usual + " / !2 invalid_record / !3 invalid_record / !4 invalid_record / !5 invalid_encoding", "twice",
		},
		{"exact numbers", `[{"a":12345678901234567890123,"b":0.1000000000000000055511,"c":1.234,"d":NaN},{"d":1E5}]`, `"decimal_mark": ","`,
			"a:decimal(38,0) b:decimal(38,22) c:decimal(15,3) d:float / 12345678901234567890123|0.1000000000000000055511|1.234|NaN / " +
				"NULL|NULL|NULL|100000", ""},
		{"nested", `[{"a":{"b":1.10,"c":[1]},"e":""},{"a":null}]`, "", `a:json e / {"b":1.10,"c":[1]}| / null|NULL`, ""},
		{"flattened", `[{"a":null},{"a":{"b":{"c":1},"d":[1]}}]`, `"flatten": true`, `a.b.c:integer a.d:json / NULL|NULL / 1|[1]`, ""},
		{"a string as json", `[{"a":"1"},{"a":1}]`, typed("a:json"), `a:json / "1" / 1`, ""},
		{"a late key", strings.Repeat("{}\n", 6000) + `{"a":1}`, "", "a:integer" + strings.Repeat(" / NULL", 6000) + " / 1", ""},
		{
			"too deep", `[{"a":1},{"a":` + strings.Repeat("[", 201) + strings.Repeat("]", 201) + "}]", "",
			"a:integer / 1 / !1 invalid_record", "200 levels",
		},
		{"no records", "[]", typed("a:integer"), "a:integer", ""},
	}
	t.Run("json", func(t *testing.T) { checkAll(t, "in.json", examples) })
	t.Run("jsonl", func(t *testing.T) { checkAll(t, "in.jsonl", examples) })
}

package file_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors/errcode"
)

// layouts are tables with more than their rows. A | separates cells, and each is read as delimited text, fixed width and a workbook.
var layouts = []example{
	{"a title", "Stock\n\nitem|qty\nhook|3\nrope|2", "", "item qty:integer / hook|3 / rope|2", "line 1 is left out"},
	{"totals", "item|qty\nhook|3\nrope|2\nTotal|5", "", "item qty:integer / hook|3 / rope|2", "line 4 is left out"},
	{"totals in Japanese", "item|qty\nhook|3\nrope|2\n合計|5", "", "item qty:integer / hook|3 / rope|2", "line 4 is left out"},
	{"totals with no label", "item|qty\nhook|310\nrope|245\n|555", "", "item qty:integer / hook|310 / rope|245", "line 4 is left out"},
	{
		"totals with an unknown label", "item|a|b\nhook|310|17\nrope|245|160\nKatoa|555|177", "",
		"item a:integer b:integer / hook|310|17 / rope|245|160", "line 4 is left out",
	},
	{"totals on top", "item|qty\nTotal|555\nhook|310\nrope|245", "", "item qty:integer / hook|310 / rope|245", "line 2 is left out"},
	{
		"subtotals", "item|qty\na|1\nb|2\nSubtotal|3\nc|4\nd|5\nSubtotal|9\nTotal|12", "",
		"item qty:integer / a|1 / b|2 / c|4 / d|5", "line 8 is left out",
	},
	{"totals that are off", "item|qty\nhook|3\nrope|2\nTotal|6", "", "", "its sums differ"},
	{
		"those left out", "item|qty\nhook|3\nrope|2\nTotal|6", `"extra_rows": "skip"`, "item qty:integer / hook|3 / rope|2",
		"line 4 is left out",
	},
	{"those kept", "item|qty\nhook|3\nrope|2\nTotal|5", `"extra_rows": "keep"`, "item qty:integer / hook|3 / rope|2 / Total|5", ""},
	{
		"a payout of the charges",
		"day|type|sum|order\n2030-01-02|charge|120.45|A1\n2030-01-03|charge|310.17|A2\n2030-01-05|payout|430.62|\n" +
			"2030-01-06|charge|20.45|A4", "", "", "extra_rows",
	},
	{"a bundle", "plan|month|year\nBasic|9.99|119.88\nPlus|14.99|179.88\nFamily|24.98|299.76", "", "", "extra_rows"},
	{"two at one price", "buyer|net|gross\nAcme|49.99|59.99\nBolt|49.99|59.99\nCork|99.98|119.98", "", "", "extra_rows"},
	{"totals with a unit", "item|weight\nhook|30 kg\nrope|70 kg\nTotal|100 kg", "", "", "extra_rows"},
	{"averages", "name|math|eng\nAnn|80|70\nBob|90|60\nCy|70|95\nAverage|80|75", "", "", "extra_rows"},
	{"a count of visitors", "day|users\n2030-01-01|120\n2030-01-02|310\n2030-01-03|95\n|480", "", "", "extra_rows"},
	{
		"subtotals on top", "label|sales\nNorth|430\nAnn|120\nBob|310\nSouth|105\nCy|95\nDi|10\nTotal|535", `"extra_rows": "skip"`,
		"", "subtotals",
	},
	{
		"a total beside the table", "item|qty||\nhook|30|Total|71\nrope|41||", `"extra_rows": "skip"`,
		"item qty:integer column_3 column_4:integer / hook|30|Total|71 / rope|41|NULL|NULL", "",
	},
	{"a title with a page number", "Customers|May|Page 1\nname|city|land\nAnn|Rome|IT\nBob|Oslo|NO", "", "", "skip_lines"},
	{"a header of three lines", "id|age\nWho?|How old?\nq1|q2\n1|30\n2|41\n3|52\n4|19", "", "", "header_lines to 3"},
	{"another header", "id|name\n1|Ann\n2|Bob\nID|Full name\n3|Cy", "", "", "second table"},
	{"a signature", "item|qty\nhook|30\nrope|41\n\nPrinted by|jo", "", "item qty:integer / hook|30 / rope|41 / !5 not_data", "extra_rows"},
	{
		"a firm named Total", "firm|qty|land\nShell|3|NL\nTotal|2|FR\nBP|4|UK", "",
		"firm qty:integer land / Shell|3|NL / Total|2|FR / BP|4|UK", "",
	},
	{"ids that happen to add up", "id|name\n1|a\n2|b\n3|c", "", "id:integer name / 1|a / 2|b / 3|c", ""},
	{"a repeated header", "item|qty\nhook|3\nitem|qty\nrope|2", "", "item qty:integer / hook|3 / rope|2", "line 3 is left out"},
	{"a first line of data", "1|5.5\n2|6.5\n3|7.5", "", "", "turn header off"},
	{"years as names", "land|2029|2030\nNL|5|6\nFR|7|9", "", "land 2029:integer 2030:integer / NL|5|6 / FR|7|9", ""},
	{"one year as a name", "land|2030\nNL|5\nFR|7", "", "land 2030:integer / NL|5 / FR|7", ""},
	{"a count that looks like a year", "hook|1987\nrope|640\nsaw|7300", "", "", "turn header off"},
	{
		"a labelled line on top", "Printed:|2030-05-01\nitem|qty\nhook|3\nrope|2", "", "item qty:integer / hook|3 / rope|2",
		"line 1 is left out",
	},
	{"a narrower first table", "sku|qty\nA1|3\nB2|4\n\nsku|why|who\nD4|dent|shop\nE5|late|mill\nF6|lost|mill", "", "", "skip_lines"},
	{"a note below", "id|qty\n1|30\n2|41\n|\nSource: us|", "", "id:integer qty:integer / 1|30 / 2|41 / !5 not_data", "extra_rows"},
}

// eachFormat writes a table in each format that can have such a layout, and passes on its name and the properties that it needs.
func eachFormat(t *testing.T, table string, test func(f folder, name, members string)) {
	var rows [][]any
	var fixed strings.Builder
	columns := 0
	for line := range strings.SplitSeq(table, "\n") {
		columns = max(columns, strings.Count(line, "|")+1)
	}

	for line := range strings.SplitSeq(table, "\n") {
		var row []any
		var padded string
		for cell := range strings.SplitSeq(line, "|") {
			padded += fmt.Sprintf("%-12s", cell)
			var number float64
			if _, err := fmt.Sscanf(cell+"|", "%g|", &number); err == nil {
				row = append(row, number)
			} else if cell == "" {
				row = append(row, nil)
			} else {
				row = append(row, cell)
			}
		}

		rows = append(rows, row)
		fmt.Fprintf(&fixed, "%-*s\n", 12*columns, padded)
	}

	for _, delimiter := range []string{",", ";", "\t"} {
		t.Run("delimited by "+delimiter, func(t *testing.T) {
			f := newFolder(t)
			f.Write("in.csv", strings.ReplaceAll(table, "|", delimiter))
			test(f, "in.csv", "")
		})
	}

	t.Run("fixed", func(t *testing.T) {
		f := newFolder(t)
		f.Write("in.txt", fixed.String())
		test(f, "in.txt", `"widths": "12`+strings.Repeat(",12", columns-1)+`"`)
	})
	t.Run("xlsx", func(t *testing.T) {
		f := newFolder(t)
		f.workbook("A1", rows, nil)
		test(f, "in.xlsx", "")
	})
}

func joined(members ...string) string { return strings.Trim(strings.Join(members, ", "), ", ") }

func TestLayoutsInEveryFormat(t *testing.T) {
	for _, e := range layouts {
		t.Run(e.name, func(t *testing.T) {
			eachFormat(t, e.text, func(f folder, name, members string) {
				own := e
				own.members = joined(members, e.members)
				f.check(name, own)
			})
		})
	}
}

func TestEveryAnswerToAStopIsAPropertyThatCanBeSet(t *testing.T) {
	for _, e := range layouts {
		if e.want != "" || e.members != "" {
			continue
		}

		t.Run(e.name, func(t *testing.T) {
			eachFormat(t, e.text, func(f folder, name, members string) {
				_, stop := f.preview(name, members)
				require.NotEmpty(f.t, errcode.AnswersOf(stop))
				for _, answer := range errcode.AnswersOf(stop) {
					answered := members
					for property, value := range answer.Properties {
						answered = joined(answered, fmt.Sprintf("%q: %q", property, value))
					}
					if _, err := f.preview(name, answered); err != nil {
						require.True(f.t, errcode.FileLayout.Is(err), "%s: %v", answer.Label, err)
						require.NotEqual(f.t, stop.Error(), err.Error(), "%s settles nothing", answer.Label)
					}
				}
			})
		})
	}
}

func TestDelimitersAndTitles(t *testing.T) {
	checkAll(t, "in.csv", []example{
		{"a list whose later values hold a comma", "name\nAnn\nRoy, Al\nLee, Jo\nKay, Bo\n", "", "", "skip_lines"},
		{"that list in quotes", "name\nAnn\n\"Roy, Al\"\n\"Lee, Jo\"\n", "", "name / Ann / Roy, Al / Lee, Jo", ""},
		{"semicolons in a field", "id,tags\n1,a;b;c\n2,d;e;f\n", "", "id:integer tags / 1|a;b;c / 2|d;e;f", ""},
		{"decimal commas", "id;a;b\n1;2,5;3,5\n2;4,5;6,5\n", "", "id:integer a:decimal(15,1) b:decimal(15,1) / 1|2.5|3.5 / 2|4.5|6.5", ""},
		{"dates as names", "land,2030-01-31,2030-02-28\nNL,5,6\n", "", "land 2030-01-31:integer 2030-02-28:integer / NL|5|6", ""},
		{"addresses with no header", "Ann,ann@example.com\nBo,bo@example.com\n", "", "", "turn header off"},
		{"a header that skip_lines confirms", "1,5.5\n2,6.5\n", `"skip_lines": 0`, "1:integer 5.5:decimal(15,1) / 2|6.5", ""},
		{"psql's count", " id \n----\n 101\n 102\n(2 rows)\n", "", "id:integer / 101 / 102", "(2 rows)"},
		{"a spool", "EMPNO ENAME\n----- -----\n 7369 SMITH\n\n1 row selected.\n", "", "", "set widths to 6,5"},
		{
			"that spool", "EMPNO ENAME\n----- -----\n 7369 SMITH\n\n1 row selected.\n", `"widths": "6,5"`,
			"EMPNO:integer ENAME / 7369|SMITH", "1 row selected",
		},
		{"columns that are lined up", "id   name\n1    Ann\n", "", "", "set widths"},
		{"a title in two cells", "Customers,,Secret\n\nname,city,land\nAnn,Rome,IT\nBob,Oslo,NO\n", "", "", "skip_lines"},
		{"carets", "id^name\n1^Ann\n", "", "", `"^"; set delimiter`},
		{"spaces", "id name qty\n1 Ann 5\n2 Bo 7\n", "", "", `" "; set delimiter`},
		{"full names", "full name\nAnn Lee\nBo Roy\n", "", "full name / Ann Lee / Bo Roy", ""},
		{"prices with commas", "price\n1,50\n2,75\n3,10\n", "", "", "set delimiter to tab"},
		{"short rows", "a,b,c\n1,x\n2,y,z\n", "", "a:integer b c / 2|y|z / !2 wrong_field_count", "pad_short_rows"},
		{"those padded", "a,b,c\n1,x\n2,y,z\n", `"pad_short_rows": true`, "a:integer b c / 1|x|NULL / 2|y|z", ""},
	})
}

func TestAFileOfAnotherKindIsNamed(t *testing.T) {
	checkAll(t, "in.csv", []example{
		{"SQLite", "SQLite format 3\x00\x10\x00", "", "", "a SQLite database"},
		{"zip", "PK\x03\x04\x14\x00in.csv", "", "", "a zip archive"},
		{"Kettle", "<?xml version=\"1.0\"?>\n<transformation>\n<info>", "", "", "a Kettle transformation"},
		{"a failed download", "<!DOCTYPE html>\n<html>", "", "", "a web page"},
		{"JSON", `[{"a": 1}]`, "", "", "set format to json"},
	})
}

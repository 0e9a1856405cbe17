package xlsx

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"html"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/formats/headerline"
)

// parts returns a workbook of one sheet, in which style 1 has the number format.
func parts(sheet, format string) map[string]string {
	return map[string]string{
		"_rels/.rels":     `<Relationships><Relationship Id="a" Type="x/officeDocument" Target="xl/workbook.xml"/></Relationships>`,
		"xl/workbook.xml": `<workbook xmlns:r="r"><sheets><sheet name="S" r:id="a"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="a" Type="x/worksheet" Target="/xl/s.xml"/>
			<Relationship Id="b" Type="x/styles" Target="styles.xml"/>
			<Relationship Id="c" Type="x/sharedStrings" Target="t.xml"/></Relationships>`,
		"xl/styles.xml": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="` + html.EscapeString(format) + `"/></numFmts>
			<cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs><xf/><xf numFmtId="164"/><xf numFmtId="14"/></cellXfs></styleSheet>`,
		"xl/t.xml": `<sst><si><t>a</t></si><si><r><rPr><b/></rPr><t>東</t></r><r><t>京</t></r><rPh><t>トウキョウ</t></rPh></si>` +
			`<si><t/></si><si><t>a_x000D_b_x005F_x000D_</t></si></sst>`,
		"xl/s.xml": "<worksheet>" + sheet + "</worksheet>",
	}
}

func zipped(t testing.TB, parts map[string]string) *bytes.Reader {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, contents := range parts {
		part, err := archive.CreateHeader(&zip.FileHeader{Name: name})
		require.NoError(t, err)
		_, err = io.WriteString(part, contents)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return bytes.NewReader(out.Bytes())
}

func book1900(t testing.TB, sheet, format string) *bytes.Reader {
	return zipped(t, parts(sheet, format))
}

// read returns each row as a JSON array, with its fault after it.
func read(file *bytes.Reader) (string, error) {
	layout, err := FindLayout(file, file.Size(), Options{Options: headerline.Options{}})
	if err != nil {
		return "", err
	}

	rows, err := layout.NewReader(file, file.Size())
	var lines []string
	for err == nil {
		row, err := rows.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return "", err
		}
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s %v", row.Raw, row.Fault), " <nil>"))
	}

	return strings.Join(lines, "\n"), err
}

func oneRow(cells string) string { return "<sheetData><row>" + cells + "</row></sheetData>" }

func TestANumbersFormatTellsADate(t *testing.T) {
	for _, c := range [][3]string{
		{"General", "1234.5599999999999", "1234.56"},
		{"0.00", "0.30000000000000004", "0.30000000000000004"},
		{"0.00E+00", "1.5E-3", "0.0015"},
		{"0%", "0.5", "0.5"},
		{"General", "12345678901234567891", "12345678901234567891"},
		{`#,##0 "days"`, "45000", "45000"},
		{"#,##0 USD", "45000", "45000"},
		{`[Red]0;\d0`, "45000", "45000"},
		{"00000", "150", `"00150"`},
		{"dd/mm/yyyy", "45000", `"2023-03-15"`},
		{"mmm", "45000", `"2023-03-15"`},
		{`[$-411]ggge"年"m"月"d"日";@`, "45000", `"2023-03-15"`},
		{"dd/mm/yyyy", "45000.75", `"2023-03-15 18:00:00"`},
		{"yyyy-mm-dd hh:mm:ss.000", "45000.999999999", `"2023-03-16 00:00:00"`},
		{"yyyy-mm-dd", "59", `"1900-02-28"`},
		{"yyyy-mm-dd", "61", `"1900-03-01"`},
		{"h:mm AM/PM", "0.5", `"12:00:00"`},
		{"mm:ss.0", "0", `"00:00:00"`},
		{"[h]:mm", "1.5625", `"37:30:00"`},
	} {
		got, err := read(book1900(t, oneRow(`<c s="1"><v>`+c[1]+`</v></c>`), c[0]))
		require.NoError(t, err)
		require.Equal(t, "["+c[2]+"]", got, c[0])
	}
}

func TestThe1904System(t *testing.T) {
	book := parts(oneRow(`<c s="2"><v>0</v></c><c s="2"><v>43538</v></c>`), "")
	book["xl/workbook.xml"] = strings.Replace(book["xl/workbook.xml"], "<sheets>", `<workbookPr date1904="1"/><sheets>`, 1)
	got, err := read(zipped(t, book))
	require.NoError(t, err)
	require.Equal(t, `["1904-01-01","2023-03-15"]`, got)
}

func TestTheZeroThatStandsForAResultIsNone(t *testing.T) {
	book := parts(oneRow(`<c><f>1+1</f><v>0</v></c>`), "")
	got, err := read(zipped(t, book))
	require.NoError(t, err)
	require.Equal(t, "[0]", got)
	book["xl/workbook.xml"] = strings.Replace(book["xl/workbook.xml"], "</sheets>", `</sheets><calcPr fullCalcOnLoad="1"/>`, 1)
	got, err = read(zipped(t, book))
	require.NoError(t, err)
	require.Contains(t, got, "no stored result")
}

func TestCells(t *testing.T) {
	const none = "in S!B1 is formatted as a date, but its number stands for none"
	for cell, want := range map[string]string{
		`<c t="s"><v>1</v></c>`:                    `"東京"]`,
		`<c t="s"><v>2</v></c><c><v>1</v></c>`:     `"",1]`,
		`<c t="s"><v>3</v></c>`:                    `"a\rb_x000D_"]`,
		`<c t="b"><v>0</v></c>`:                    `"false"]`,
		`<c t="d"><v>2026-01-31T00:00:00Z</v></c>`: `"2026-01-31T00:00:00"]`,
		`<c><f>1+1</f><v>2</v></c>`:                `2]`,
		`<c t="str"><f>"x"</f><v>x</v></c>`:        `"x"]`,
		`<c t="e"><f>1/0</f><v>#DIV/0!</v></c>`:    `"#DIV/0!"] in S!B1 holds an error`,
		`<c><f>1+1</f><v/></c>`:                    `"=1+1"] in S!B1 has a formula with no stored result`,
		`<c t="str"><f>A1</f></c>`:                 `"=A1"] in S!B1 has a formula with no stored result`,
		`<c s="2"><v>60</v></c>`:                   `"60"] ` + none,
		`<c s="2"><v>0</v></c>`:                    `"0"] ` + none,
		`<c s="2"><v>-1</v></c>`:                   `"-1"] ` + none,
	} {
		got, err := read(book1900(t, oneRow(`<c><v>1</v></c>`+cell), ""))
		require.NoError(t, err)
		require.Contains(t, got, "[1,"+want)
	}
}

func TestDamageIsNeverTheSheetsEnd(t *testing.T) {
	book := parts("", "")
	for _, sheet := range []string{
		`<worksheet><sheetData><row><c><v>1</v></c></row>`,
		`<worksheet><sheetData><row><c><v>1</v></c></row><row <`,
		`<worksheet>` + oneRow(`<c t="s"><v>9</v></c>`),
		`<worksheet>` + oneRow(`<c r="B1"><v>1</v></c><c r="A1"><v>1</v></c>`),
	} {
		book["xl/s.xml"] = sheet
		_, err := read(zipped(t, book))
		require.ErrorContains(t, err, "damaged", sheet)
	}
}

func TestAHugeWorkbookIsRefusedBeforeItIsUnpacked(t *testing.T) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "xl/s.xml", Method: zip.Deflate, UncompressedSize64: maxBytes + 1})
	require.NoError(t, errors.Join(err, archive.Close()))
	_, err = read(bytes.NewReader(out.Bytes()))
	require.ErrorContains(t, err, "unpacks to more than 4.0 GiB")
}

package file_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/htmlindex"

	"stevedore/components/file"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine"
	"stevedore/internal/formats/profile"
)

func (f folder) findings(path, members string) profile.Findings {
	report, err := f.Engine().Survey(f.t.Context(), f.Parse(reading(path, members)), engine.SurveyOptions{Reader: "read"})
	require.NoError(f.t, err)
	return report.Findings
}

func labelsOf(answers []errcode.Answer) (labels []string) {
	for _, answer := range answers {
		labels = append(labels, answer.Label)
	}
	return labels
}

func TestFindingsSayHowAFileIsRead(t *testing.T) {
	f := newFolder(t)
	f.Write("in.csv", "\uFEFFSales in May\n\nUnit Price;Day;Note\n1,50;31.01.2026;a\n2,25;01.02.2026;b\n")
	found := f.findings("in.csv", `"tidy_names": true, "leave_out": ["Day"]`)
	require.Equal(t, []string{"csv", "utf-8", ";", "", ","},
		[]string{found.Format, found.Encoding, found.Delimiter, found.DateOrder, found.DecimalMark})
	require.EqualValues(t, 3, found.HeaderLine)
	require.Equal(t, []string{"Unit Price", "unit_price", "Day", ""},
		[]string{found.Columns[0].Original, found.Columns[0].Name, found.Columns[1].Original, found.Columns[1].Name})
	require.Equal(t, "dmy", f.findings("in.csv", "").DateOrder)

	f.workbook("A2", [][]any{{"a", "b"}, {1, "x"}, {2, "y"}}, nil)
	found = f.findings("in.xlsx", "")
	require.Equal(t, []string{found.Sheet}, found.Sheets)
	require.EqualValues(t, 2, found.HeaderLine)
	require.Empty(t, found.Encoding)
}

func TestAnOpenDateOrderOrDecimalMarkIsAskedFor(t *testing.T) {
	f := newFolder(t)
	f.Write("in.tsv", "day\tamount\n01/02/2026\t4,500\n03/04/2026\t1,200\n")
	questions := f.findings("in.tsv", "").Questions
	require.Len(t, questions, 2)
	require.Equal(t, `in day, "01/02/2026" on line 2 could have the day or the month first`, questions[0].Text)
	require.Equal(t, map[string]string{"decimal_mark": ","}, questions[1].Answers[1].Properties)
	require.Empty(t, f.findings("in.tsv", `"date_order": "dmy", "decimal_mark": ","`).Questions)
}

func TestAnotherEncodingIsOfferedWithAWordAsItWouldRead(t *testing.T) {
	for _, c := range []struct{ encoding, word, label string }{
		{"windows-1252", "Köln", "Windows-1252"}, {"windows-1252", "Größe", "Windows-1252"}, {"windows-1250", "Łódź", "Windows-1250"},
		{"windows-1251", "Москва", "Windows-1251"}, {"shift_jis", "東京都", "Shift JIS"}, {"gbk", "北京市", "GBK"},
	} {
		encoding, err := htmlindex.Get(c.encoding)
		require.NoError(t, err)
		word, err := encoding.NewEncoder().String(c.word)
		require.NoError(t, err)

		f := newFolder(t)
		f.Write("in.csv", "id,town\n1,Bonn\n2,"+word+"\n")
		question := f.findings("in.csv", "").Questions[0]
		require.Contains(t, question.Text, "line 3 is not UTF-8")
		require.Contains(t, labelsOf(question.Answers), c.label+": "+c.word)

		f.Write("in.csv", "id,"+word+"\n1,Bonn\n")
		_, err = f.preview("in.csv", "")
		require.Contains(t, labelsOf(errcode.AnswersOf(err)), c.label+": "+c.word, "in the header")
	}
}

func TestNoEncodingIsOfferedThatWouldGarbleGoodRows(t *testing.T) {
	f := newFolder(t)
	f.Write("in.csv", "id,town\n1,Köln\n2,Zürich\n3,K\xf6ln\n")
	require.Empty(t, f.findings("in.csv", "").Questions)
}

func TestUTF16WithNoMarkIsOffered(t *testing.T) {
	f := newFolder(t)
	for text, want := range map[string]string{"a\x00,\x00b\x00\n\x00": "utf-16le", "\x00a\x00,\x00b\x00\n": "utf-16be"} {
		f.Write("in.csv", text)
		_, err := f.preview("in.csv", "")
		require.Equal(t, want, errcode.AnswersOf(err)[0].Properties["encoding"])
	}
}

func TestOnlyTheOptionsOfAFormatApply(t *testing.T) {
	const all = "delimiter widths sheet header encoding flatten bom connection"
	applying := func(spec int, members string) string {
		var properties map[string]json.RawMessage
		require.NoError(t, json.Unmarshal([]byte("{"+members+"}"), &properties))
		return strings.Join(slices.DeleteFunc(strings.Fields(all), func(name string) bool {
			p := file.Specs()[spec].Property(name)
			return p == nil || !p.Applies(properties)
		}), " ")
	}

	const unknown = "delimiter widths sheet header encoding flatten"
	for members, want := range map[string]string{
		`"path": "a.csv.gz"`:                         "delimiter header encoding",
		`"path": "a.dat"`:                            "delimiter widths header encoding",
		`"path": "in/*.XLSX"`:                        "sheet header",
		`"path": "a.csv", "format": "jsonl"`:         "encoding flatten",
		`"path": "a.json", "more_paths": ["b.xlsx"]`: "sheet header encoding flatten",
		`"path": "s3://bucket/a.parquet"`:            "connection",
		`"path": "folder"`:                           unknown,
		`"path": "${file}"`:                          unknown + " connection",
		`"path": {"expr": "file"}`:                   unknown + " connection",
		``:                                           unknown + " connection",
	} {
		require.Equal(t, want, applying(0, members), members)
	}

	require.Equal(t, "delimiter header bom", applying(1, `"path": "a.tsv"`))
	require.Equal(t, "sheet", applying(1, `"path": "a.xlsx"`))
}

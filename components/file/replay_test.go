package file_test

import (
	"encoding/json"
	"io"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"stevedore/components"
	"stevedore/components/file"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// replayNode is as much of a node as reading rejects again may use.
type replayNode struct {
	components.Node
	rejects []record.Reject
	log     string
}

func (*replayNode) RequestedColumns() []connectors.Column { return nil }
func (*replayNode) SetVariable(string, record.Value)      {}
func (n *replayNode) Log(_ slog.Level, text string)       { n.log += text }

func (n *replayNode) Reject(reject record.Reject, reason error) error {
	reject.Code = errcode.Of(reason).Name
	n.rejects = append(n.rejects, reject)
	return nil
}

// rejected is the one reject of a file, which is then removed.
type rejected struct {
	record.Reject
	t    *testing.T
	then record.Schema
}

func (f folder) rejected(path, members string) rejected {
	preview, err := f.preview(path, members)
	require.NoError(f.t, err)
	require.Len(f.t, preview.Rejects, 1)
	require.NoError(f.t, os.Remove(f.Path(path)))
	return rejected{preview.Rejects[0], f.t, preview.Rows.Schema}
}

func rejectedIn(t *testing.T, path, text, members string) rejected {
	f := newFolder(t)
	f.Write(path, text)
	return f.rejected(path, members)
}

func (r rejected) withValue(column int, text string) rejected {
	r.Row = append([]*string{}, r.Row...)
	r.Row[column] = &text
	r.AsWritten = append([]int{column}, r.AsWritten...)
	return r
}

func (r rejected) withRaw(old, replacement string) rejected {
	require.Contains(r.t, r.Raw, old)
	r.Row = nil
	r.AsWritten = nil
	r.Raw = strings.Replace(r.Raw, old, replacement, 1)
	return r
}

func (r rejected) replay(members string) (*record.Batch, *replayNode) {
	step, node := file.Specs()[0].New(), &replayNode{}
	for _, properties := range []string{
		`{"quote": "\"", "encoding": "utf-8", "date_order": "auto", "decimal_mark": "auto"}`, "{" + members + "}",
	} {
		require.NoError(r.t, json.Unmarshal([]byte(properties), step))
	}
	schema, err := step.(components.RejectParser).ReplaySchema(node, r.then)
	require.NoError(r.t, err)
	batch := record.NewBatch(schema)
	require.NoError(r.t, step.(components.RejectParser).ParseReject(node, batch, r.Reject))
	require.NoError(r.t, step.(io.Closer).Close())
	return batch, node
}

func (r rejected) gives(members, want string) {
	r.t.Helper()
	batch, node := r.replay(members)
	_, got, _ := strings.Cut(show(batch, node.rejects), " / ")
	require.Equal(r.t, want, got)
}

func TestARejectKeepsCanonicalAndWrittenText(t *testing.T) {
	r := rejectedIn(t, "in.csv", "code;n;day;qty;memo\n1;2,5;31/01/2026;1;\n007;1.234;01/02/2026;x;\n",
		typed("code:integer", "qty:integer"))
	require.Equal(t, []*string{new("7"), new("1234.0"), new("2026-02-01"), new("x"), nil}, r.Row)
	require.Equal(t, []int{3}, r.AsWritten)
	r.gives("", "!3 invalid_integer")
	r.withValue(3, "4").gives("", "7|1234.0|2026-02-01|4|NULL")
	r.withValue(3, "4,000").gives("", "!3 ambiguous_value")
	r.withValue(3, "4").withValue(2, "03/04/2026").gives("", "7|1234.0|2026-04-03|4|NULL")
	r.withRaw("x", "4").gives(typed("code:integer"), "7|1234.0|2026-02-01|4|NULL")
	r.gives(typed("code:text", "qty:text"), "007|1234.0|2026-02-01|x|NULL")

	_, node := r.withValue(1, "9,5").replay("")
	rejected{node.rejects[0], t, r.then}.withValue(3, "4").gives(typed("n:decimal"), "7|9.5|2026-02-01|4|NULL")
}

func TestAReplayNeverGuesses(t *testing.T) {
	r := rejectedIn(t, "in.csv", "day,n\n2026-01-31,1\n01/02/2026,2,extra\n", "").withRaw(",extra", "")
	r.gives("", "!3 ambiguous_value")
	r.gives(`"date_order": "mdy"`, "2026-01-02|2")
	r.withRaw("01/02/2026", "2026-01-31,1\n2026-01-31").gives("", "!3 wrong_field_count")
}

func TestAReplayUsesThePresentProperties(t *testing.T) {
	rejectedIn(t, "in.csv", "a,b\n1,x\n2,\"6\\\" bolt\"\n", "").gives(`"escape": "\\"`, `2|6" bolt`)

	garbled := rejectedIn(t, "in.csv", "a\nM\xfcll\xe9r\n", "")
	garbled.gives("", "!2 invalid_encoding")
	garbled.gives(`"encoding": "windows-1252"`, "Müllér")
	garbled.withRaw(`\xfc`, "ü").gives(`"encoding": "windows-1252"`, "!2 invalid_encoding")
	garbled.withRaw(`\xfc`, "ü").withRaw(`\xe9`, "é").gives(`"encoding": "windows-1252"`, "Müllér")

	rejectedIn(t, "in.csv", "a,b\nx\x00y,1,2\nz,1\nz,1\n", "").withRaw(",2", "").gives("", "x\x00y|1")

	batch, node := rejectedIn(t, "in.jsonl", `{"n":1.235}`, typed("n:decimal(5,2)")).replay(`"round": true, "decimal_mark": ","`)
	require.Equal(t, "n:decimal(5,2) / 1.24", show(batch, node.rejects))
	require.Equal(t, "values rounded: 1", node.log)
}

func TestEveryFormatCanBeReadAgain(t *testing.T) {
	rejectedIn(t, "in.txt", "a b \n1 x \n2 y !\n", `"widths": "2,2"`).withRaw("!", "").gives("", "2|y")
	rejectedIn(t, "in.jsonl", `{"a":1,"b":{"c":"x"}}`+"\n"+`{"b":{"c":"y"} "a":2}`, `"flatten": true`).withRaw("} ", "},").gives("", "2|y")

	const xml = `<os xmlns:p="urn:p"><o n="1"><p:b>x</p:b></o>` + "\n" + `<o n="2"><p:b>y &amp; z</p:b></o></os>`
	unescaped := rejectedIn(t, "in.xml", strings.Replace(xml, "&amp;", "&", 1), "")
	unescaped.gives("", "!2 invalid_record")
	unescaped.withRaw("&", "&amp;").gives("", "2|y & z")
	misfit := rejectedIn(t, "in.xml", strings.Replace(xml, `"2"`, `"two"`, 1), typed("n:integer"))
	require.Equal(t, "two", misfit.Raw[misfit.Mark[0]:misfit.Mark[1]])
	misfit.withValue(0, "2").gives("", "2|y & z")

	f := newFolder(t)
	nanos := f.rejected(f.fixture("int96.parquet"), "")
	nanos.gives(`"round": true`, "2025-02-03 04:05:06.789012")
	nanos.withRaw("345", "").gives("", "2025-02-03 04:05:06.789012")

	f.workbook("A1", [][]any{{"a", "b"}, {1.5, "x"}, {1.234}}, func(book *excelize.File) error {
		return book.SetCellFormula("Sheet1", "B3", "A1")
	})
	formula := f.rejected("in.xlsx", typed("a:decimal"))
	formula.gives("", "!3 unreadable_cell")
	formula.withRaw("1.234", "2").gives("", "!3 unreadable_cell")
	formula.withValue(1, "y").gives("", "1.234|y")
	formula.withRaw("=A1", "y").gives(`"decimal_mark": ","`, "1.234|y")
}

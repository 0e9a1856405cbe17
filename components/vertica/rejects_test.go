package vertica_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors/record"
	"stevedore/internal/testkit/fakevertica"
	"stevedore/internal/testkit/scripttest"
)

// spottedRows is about 4 MB. Some rows are blank or take two lines, and some are bad to the reader, to our check or to the server.
func spottedRows(firstID int) string {
	var csv strings.Builder
	csv.WriteString("id,amount,ref,memo\n")
	for id := firstID; id < firstID+4000; id++ {
		row := []string{fmt.Sprint(id), "1.50", "", " " + strings.Repeat("x", 1000)}
		for every, change := range map[int]func(){
			401: func() { row[0] = "" }, 307: func() { row[1] = "1.005" }, 97: func() { row[2] = "nope" },
			5: func() { row[3] = `"two` + "\n" + `""lines"""` },
		} {
			if id%every == 0 {
				change()
			}
		}
		csv.WriteString(strings.Join(row, ",") + "\n")
		if id%250 == 0 {
			csv.WriteString("\n")
		}
	}

	return csv.String()
}

// loadFiles loads in*, straight from the reader or by way of a node that changes nothing.
func loadFiles(d *fakevertica.Database, straight bool) scripttest.Result {
	between, links := "", `{"from": "read", "to": "load"}`
	if !straight {
		between = `{"id": "all", "type": "filter", "properties": {"condition": "true"}},`
		links = `{"from": "read", "to": "all"}, {"from": "all", "to": "load"}`
	}
	result := d.Run(d.In(`{"nodes": [{"id": "read", "type": "file.read", "properties": {"path": "in*", "trim": true}}, ` + between + `
		{"id": "load", "type": "vertica.load", "properties": {"connection": "db", "schema": "$s", "table": "t"}}],
			"links": [` + links + `]}`))
	slices.SortFunc(result.Rejects, func(a, b record.Reject) int {
		return cmp.Or(strings.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return result
}

func TestRowsThatAreReadAgainMakeTheSameRejectsAsSpooledOnes(t *testing.T) {
	d := onVertica(t)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write([]byte(spottedRows(4001)))
	require.NoError(t, packer.Close())
	d.Write("in1.csv", spottedRows(1))
	d.Write("in2.csv.gz", packed.String())

	spooled := loadFiles(d, false)
	require.Nil(t, spooled.Error)
	require.Equal(t, 8000/97, strings.Count(spooled.RejectCodes(), "server_refused"))
	reread := loadFiles(d, true)
	require.Equal(t, spooled.Rejects, reread.Rejects)
	require.Equal(t, counts(spooled), counts(reread))
	require.Equal(t, spooled.Variable("read.trimmed_count"), reread.Variable("read.trimmed_count"))
}

func TestALoadStraightFromAFileNeedsNoTemporaryFolder(t *testing.T) {
	d := onVertica(t)
	d.Write("in.csv", spottedRows(1))
	t.Setenv("TMPDIR", d.Path("missing"))
	require.Equal(t, "spill_failed", loadFiles(d, false).FailureType())
	require.Equal(t, "3937 accepted, 63 rejected", counts(loadFiles(d, true)))
}

func TestAFileThatChangesBeforeTheServerAnswers(t *testing.T) {
	const csv = "id,ref\n1,\n2,nope\n3,\n"
	for name, c := range map[string]struct {
		change  func(path string) error
		failure string
	}{
		"moved away":  {change: func(path string) error { return os.Rename(path, path+".done") }},
		"deleted":     {change: os.Remove},
		"added to":    {change: func(path string) error { return os.WriteFile(path, []byte(csv+"4,\n"), 0o600) }},
		"overwritten": {func(path string) error { return os.WriteFile(path, []byte("id,ref\n1,\n7,nope\n3,\n"), 0o600) }, "file_changed"},
		"emptied":     {func(path string) error { return os.Truncate(path, 0) }, "file_changed"},
	} {
		t.Run(name, func(t *testing.T) {
			var d *fakevertica.Database
			changed := make(chan error, 1)
			d = withTable(t, fakevertica.Start(t, fakevertica.Options{OnStatement: func(statement string) {
				if strings.Contains(statement, "GET_NUM_REJECTED_ROWS") {
					changed <- c.change(d.Path("in.csv"))
				}
			}}).URL())
			result := load(d, csv)
			require.NoError(t, <-changed)
			require.Equal(t, c.failure, result.FailureType())
			if c.failure != "" {
				require.Contains(t, result.Error.Message, "in.csv was overwritten during the load")
				require.Empty(t, result.Rejects)
				requireNothingCommitted(t, d, result.Report)
				return
			}

			require.Equal(t, "2 accepted, 1 rejected", counts(result))
			require.Equal(t, "2,nope", result.Rejects[0].Raw)
		})
	}
}

func TestAFileThatIsReplacedBeforeItsTurnKeepsItsRejects(t *testing.T) {
	d := onVertica(t)
	// more than the queues and sockets hold
	d.Write("in1.csv", "id,ref,memo\n"+strings.Repeat("1,,"+strings.Repeat("x", 1000)+"\n", 30_000))
	d.Write("in2.csv", "id,ref,memo\n2,nope,old\n")
	d.Write("new.csv", "id,ref,memo\n2,nope,new\n")
	replaced := make(chan error, 1)
	d.Connections["db"] = fakevertica.Pause(t, d.Connections["db"], 1<<20,
		func() { replaced <- os.Rename(d.Path("new.csv"), d.Path("in2.csv")) })
	result := loadFiles(d, true)
	require.NoError(t, <-replaced)
	require.Equal(t, "30000 accepted, 1 rejected", counts(result))
	require.Equal(t, "2,nope,old", result.Rejects[0].Raw)
}

func TestARetryFindsTheServersRejectsOnce(t *testing.T) {
	d := onVertica(t)
	d.Write("in.csv", spottedRows(1))
	d.Connections["db"] = fakevertica.DropOnce(t, d.Connections["db"], 1<<20)
	retried := d.Record(strings.Replace(d.Loading("vertica.load"), "{", `{"retries": 1, `, 1))
	require.Contains(t, retried.Log, "trying again")
	require.Equal(t, "3937 accepted, 63 rejected", counts(retried))
	require.Equal(t, "3937", d.SQL("SELECT count(*) FROM $s.t"))
	require.ElementsMatch(t, d.Record(d.Loading("vertica.load")).Rejects, retried.Rejects)
}

func TestEachCallOfALoopFindsItsOwnFilesRejects(t *testing.T) {
	d := onVertica(t)
	d.Write("a.csv", "id,ref\n1,\n2,first\n")
	d.Write("b.csv", "ref,id\nsecond,3\n,4\n")
	d.Write("files.csv", "name\na.csv\nb.csv\n")
	d.Write("load.json", strings.Replace(d.Loading("vertica.load"), "{", `{"format": 1, "name": "load", `, 1))
	result := d.MustRun(`{"nodes": [{"id": "files", "type": "file.read", "properties": {"path": "files.csv"}},
		{"id": "each", "type": "script.run", "properties": {"script": "load.json", "inject": [{"node": "read", "property": "path",
			"value": "name"}]}}],
		"links": [{"from": "files", "to": "each"}]}`)
	var rejects []string
	for _, reject := range result.Rejects {
		rejects = append(rejects, fmt.Sprintf("%s:%d %s", filepath.Base(reject.File), reject.Line, reject.Raw))
	}

	require.Equal(t, []string{"a.csv:3 2,first", "b.csv:2 second,3"}, rejects)
	require.Equal(t, []string{"1", "4"}, d.Rows("SELECT id FROM $s.t ORDER BY 1"))
}

func TestAReplayThatTheServerRejectsNeedsNoFile(t *testing.T) {
	d := onVertica(t)
	d.WithProject().Write("in.csv", "id,amount,ref\n1,1.50,\n2,1.005,nope\n3,2.005,\n")
	first := d.Record(d.Loading("vertica.load"))
	require.Equal(t, "1 accepted, 2 rejected", counts(first))
	require.NoError(t, os.Remove(d.Path("in.csv")))
	d.SQL("ALTER TABLE $s.t ALTER COLUMN amount SET DATA TYPE numeric(31,3)")

	replayed := d.Replay(first)
	require.Equal(t, "server_refused", replayed.RejectCodes())
	require.Equal(t, "2,1.005,nope", replayed.Rejects[0].Raw)
	require.Equal(t, []string{"1|1.500", "3|2.005"}, d.Rows("SELECT id, amount FROM $s.t ORDER BY 1"))
}

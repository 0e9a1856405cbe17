package manual_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/testbinary"
)

func TestTheExamples(t *testing.T) {
	program := testbinary.Build(t, "headless")
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)

	for _, path := range pages {
		name, page := filepath.Base(path), readFile(t, path)
		if name == "extending.md" || !strings.Contains(page, "```console") {
			continue // extending.md needs a Go module, and has a test of its own
		}
		t.Run(name, func(t *testing.T) {
			searchPath := "PATH=" + filepath.Dir(program) + ":" + os.Getenv("PATH")
			reader := shell{t: t, dir: t.TempDir(), environment: []string{searchPath}}
			reader.follow(page)
		})
	}

	t.Run("every sample script runs", func(t *testing.T) { runEverySample(t, program) })

	t.Run("the packages have the program's version", func(t *testing.T) {
		version := strings.Fields(testbinary.Run(t, t.TempDir(), program, "--version").Stdout)[2]
		require.Contains(t, readFile(t, "../../FyneApp.toml"), `Version = "`+version+`"`)
	})
}

func runEverySample(t *testing.T, program string) {
	dir := t.TempDir()
	require.Zero(t, testbinary.Run(t, dir, program, "demo", "sample").ExitCode)

	offered := testbinary.Run(t, dir, program, "__completeNoDesc", "run", "--project", "sample/sample.stv", "").Stdout
	scripts, _, _ := strings.Cut(offered, "\n:")
	require.Contains(t, scripts, "Stage the shop")
	for name := range strings.SplitSeq(scripts, "\n") {
		outcome := testbinary.Run(t, dir, program, "run", name, "--project", "sample/sample.stv")
		require.Contains(t, []int{0, 3}, outcome.ExitCode, "%s\n%s", name, outcome.Stderr)
	}
}

// besideACheckout returns a shell in an empty folder, from which ../stevedore is this checkout. Go needs no network there.
func besideACheckout(t *testing.T) *shell {
	checkout, err := filepath.Abs("../..")
	require.NoError(t, err)
	parent := t.TempDir()
	require.NoError(t, os.Symlink(checkout, filepath.Join(parent, "stevedore")))
	dir := filepath.Join(parent, "loader")
	require.NoError(t, os.Mkdir(dir, 0o700))

	reader := &shell{t: t, dir: dir, environment: []string{"GOPROXY=off", "GOFLAGS=-buildvcs=false"}}
	reader.save("go.sum", readFile(t, "../../go.sum"))
	return reader
}

func (s *shell) mustRun(line string) string {
	printed := s.run(line)
	require.Zero(s.t, s.lastExit, "$ %s\n%s", line, printed)
	return printed
}

func TestTheGuidesComponentAndConnectorWorkFromAnotherModule(t *testing.T) {
	reader := besideACheckout(t)
	reader.follow(readFile(t, "../../docs/extending.md"))
	requireMaskWorks(reader)

	// The connector keeps the old rows when a replace fails, and takes a variable as a value.
	reader.save("twice.csv", "id,item\n7,Buoy\n7,Cleat\n")
	require.Contains(t, reader.run("./loader load twice.csv --to lite:stock.db --table stock --mode replace"), "nothing was committed")
	reader.save("rename.json", `{"format": 1, "variables": [{"name": "item", "default": "Bosun's chair"}], "nodes": [
		{"id": "sql", "type": "sql", "properties": {"connection": "db", "sql": "UPDATE stock SET item = ${item} WHERE id = 2"}}]}`)
	require.Contains(t, reader.mustRun("./loader run rename.json --connection db=lite:stock.db --json"), `"row_count":1`)
	require.Equal(t, "1|Rope\n2|Bosun's chair\n", reader.mustRun("sqlite3 stock.db 'SELECT * FROM stock'"))
	require.Contains(t, reader.mustRun("./loader rejects 1 --project stock.stv --json"), `"code":"duplicate_key"`)

	reader.save("commit_test.go", readFile(t, "testdata/commit_test.go"))
	reader.mustRun("go test -mod=mod -tags headless -vet=off .")
}

// Whatever Go the manual has shown must go on building. This is the component as the guide first had it.
func TestTheFirstGuidesComponentStillWorks(t *testing.T) {
	reader := besideACheckout(t)
	reader.save("main.go", readFile(t, "testdata/first-guide/main.go"))
	reader.mustRun("go mod init example/loader")
	reader.mustRun("go mod edit -require stevedore@v0.0.0 -replace stevedore=../stevedore")
	reader.mustRun("go build -mod=mod -tags headless -o loader .")
	requireMaskWorks(reader)
}

// requireMaskWorks checks that the component gets validation and injection from its Spec alone.
func requireMaskWorks(reader *shell) {
	reader.save("cards.csv", "card\nx4111222233334444\n")
	reader.save("mask.json", `{"format": 1, "nodes": [
		{"id": "read", "type": "file.read", "properties": {"path": "cards.csv"}},
		{"id": "mask", "type": "example.mask"},
		{"id": "write", "type": "file.write", "properties": {"path": "masked.csv"}}],
		"links": [{"from": "read", "to": "mask"}, {"from": "mask", "to": "write"}]}`)
	reader.save("caller.json", `{"format": 1, "nodes": [
		{"id": "call", "type": "script.run", "properties": {"script": "mask.json", "inject": [
		{"node": "mask", "property": "column", "value": "'card'"}, {"node": "mask", "property": "keep", "value": "1 + 1"}]}}]}`)

	require.Contains(reader.t, reader.run("./loader validate mask.json"), "mask: column: Column is required")
	reader.mustRun("./loader run caller.json")
	require.Equal(reader.t, "card\n***************44\n", readFile(reader.t, filepath.Join(reader.dir, "masked.csv")))
}

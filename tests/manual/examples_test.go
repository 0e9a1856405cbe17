package manual_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/testbinary"
)

func blocksOf(t *testing.T, page, language string) (blocks []string) {
	text, err := os.ReadFile(filepath.Join("../../docs", page))
	require.NoError(t, err)
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
		blocks = append(blocks, match[1])
	}
	require.NotEmpty(t, blocks)
	return blocks
}

// follow types each command of a page, and finds the lines under it in what it prints.
func follow(t *testing.T, page, dir string, environment ...string) {
	for _, step := range strings.Split("\n"+strings.Join(blocksOf(t, page, "console"), ""), "\n$ ")[1:] {
		lines := strings.Split(strings.TrimSpace(step), "\n")
		command := exec.CommandContext(t.Context(), "sh", "-c", lines[0])
		command.Dir, command.Env = dir, append(os.Environ(), environment...)
		outcome := testbinary.Start(t, command)()
		if len(lines) == 1 {
			require.Zero(t, outcome.ExitCode, "%s\n%s", lines[0], outcome.Stderr)
		}
		for _, want := range lines[1:] {
			require.Contains(t, outcome.Stdout, want, "%s\n%s", lines[0], outcome.Stderr)
		}
	}
}

func TestTheTutorialAndEverySampleScriptRun(t *testing.T) {
	program, dir := testbinary.Build(t, "headless"), t.TempDir()
	follow(t, "tutorial.md", dir, "PATH="+filepath.Dir(program)+":"+os.Getenv("PATH"))

	offered := testbinary.Run(t, dir, program, "__completeNoDesc", "run", "--project", "sample/sample.stv", "").Stdout
	scripts, _, _ := strings.Cut(offered, "\n:")
	require.Contains(t, scripts, "Stage the shop")
	for name := range strings.SplitSeq(scripts, "\n") {
		outcome := testbinary.Run(t, dir, program, "run", name, "--project", "sample/sample.stv")
		require.Contains(t, []int{0, 3}, outcome.ExitCode, "%s\n%s", name, outcome.Stderr)
	}

	packaged, err := os.ReadFile("../../FyneApp.toml")
	require.NoError(t, err)
	require.Contains(t, string(packaged), `Version = "`+strings.Fields(testbinary.Run(t, dir, program, "--version").Stdout)[2]+`"`)
}

func TestTheGuidesComponentWorksFromAnotherModule(t *testing.T) {
	checkout, err := filepath.Abs("../..")
	require.NoError(t, err)
	parent := t.TempDir()
	dir := filepath.Join(parent, "loader")
	require.NoError(t, os.Symlink(checkout, filepath.Join(parent, "stevedore")))
	require.NoError(t, os.Mkdir(dir, 0o700))
	write := func(name, contents string) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(contents), 0o600))
	}
	write("main.go", blocksOf(t, "extending.md", "go")[0])
	sums, err := os.ReadFile("../../go.sum") // so that it needs no network
	require.NoError(t, err)
	write("go.sum", string(sums))
	follow(t, "extending.md", dir, "GOPROXY=off", "GOFLAGS=-buildvcs=false")

	write("cards.csv", "card\nx4111222233334444\n")
	write("mask.json", `{"format": 1, "nodes": [{"id": "read", "type": "file.read", "properties": {"path": "cards.csv"}}, {"id": "mask", "type": "example.mask"},
		{"id": "write", "type": "file.write", "properties": {"path": "masked.csv"}}], "links": [{"from": "read", "to": "mask"}, {"from": "mask", "to": "write"}]}`)
	write("caller.json", `{"format": 1, "nodes": [{"id": "call", "type": "script.run", "properties": {"script": "mask.json", "inject": [
		{"node": "mask", "property": "column", "value": "'card'"}, {"node": "mask", "property": "keep", "value": "1 + 1"}]}}]}`)
	require.Contains(t, testbinary.Run(t, dir, "./loader", "validate", "mask.json").Stdout, "mask: column: Column is required")
	require.Zero(t, testbinary.Run(t, dir, "./loader", "run", "caller.json").ExitCode)
	masked, err := os.ReadFile(filepath.Join(dir, "masked.csv"))
	require.NoError(t, err)
	require.Equal(t, "card\n***************44\n", string(masked))
}

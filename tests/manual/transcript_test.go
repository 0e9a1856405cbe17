package manual_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/testbinary"
)

// This file follows a page as a reader would, from top to bottom, in one folder:
//
//   - A block that comes after the words "as `NAME`:" is saved as that file.
//   - In a block marked console, each line that starts with "$ " is run. The lines under it must be all that it prints,
//     apart from times and durations. A line "..." stands for any number of lines.
//
// An example that needs a server is marked sh or text, and is not run.

var fencedBlock = regexp.MustCompile("(?s)(?:as\\s`([^`\n]+)`:\n\n)?```(\\w*)\n(.*?)```\n")

func readFile(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// shell is a reader's terminal.
type shell struct {
	t           *testing.T
	dir         string
	environment []string
	lastExit    int // for `echo $?`
}

func (s *shell) save(name, contents string) {
	require.NoError(s.t, os.WriteFile(filepath.Join(s.dir, name), []byte(contents), 0o600))
}

// run returns standard output and standard error together, as a terminal shows them.
func (s *shell) run(line string) string {
	script := fmt.Sprintf("exec 2>&1; (exit %d); %s", s.lastExit, line)
	command := exec.CommandContext(s.t.Context(), "sh", "-c", script)
	command.Dir = s.dir
	command.Env = append(os.Environ(), s.environment...)
	// This bus does not exist, so that no example reaches the user's own keyring.
	command.Env = append(command.Env, "DBUS_SESSION_BUS_ADDRESS=unix:path="+filepath.Join(s.dir, "no-bus"))

	outcome := testbinary.Start(s.t, command)()
	s.lastExit = outcome.ExitCode
	return outcome.Stdout
}

func (s *shell) follow(page string) {
	for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
		fileName := block[1]
		language := block[2]
		contents := block[3]
		switch {
		case fileName != "":
			s.save(fileName, contents)
		case language == "console":
			s.typeCommands(contents)
		}
	}
}

func (s *shell) typeCommands(transcript string) {
	for _, step := range strings.Split("\n"+transcript, "\n$ ")[1:] {
		line, shown, _ := strings.Cut(step, "\n")
		printed := s.run(line)
		require.True(s.t, isSameOutput(shown, printed), "$ %s\nThe page shows:\n%s\nIt printed:\n%s", line, shown, printed)
		if shown == "" {
			require.Zero(s.t, s.lastExit, line)
		}
	}
}

// changingParts differ from one run to the next.
var changingParts = []struct {
	pattern     *regexp.Regexp
	replacement string
}{
	{regexp.MustCompile(`(?m) +$`), ""},
	{regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d:\d\d`), "DATE TIME"},
	{regexp.MustCompile(`(?m)^\d\d:\d\d:\d\d `), "TIME "},
	{regexp.MustCompile(` in \d+(\.\d+)? s:`), " in DURATION:"},
	{regexp.MustCompile(`  \d\.\d\d s  `), "  DURATION  "},
	{regexp.MustCompile(`(?m)^(\w+ +succeeded( +\d+)+ +)\d+\.\d+$`), "${1}DURATION"}, // a node's line in a receipt
}

func steadyLines(output string) []string {
	for _, part := range changingParts {
		output = part.pattern.ReplaceAllString(output, part.replacement)
	}
	return strings.Split(strings.TrimRight(output, "\n"), "\n")
}

func isSameOutput(shown, printed string) bool {
	var pattern strings.Builder
	for _, line := range steadyLines(shown) {
		if line == "..." {
			pattern.WriteString(`(.*\n)*`)
		} else {
			pattern.WriteString(regexp.QuoteMeta(line) + `\n`)
		}
	}
	return regexp.MustCompile("^" + pattern.String() + "$").MatchString(strings.Join(steadyLines(printed), "\n") + "\n")
}

func TestShownOutputMustBeWhole(t *testing.T) {
	const printed = "10:00:01 INFO  load: wrote 3 rows\nRun 1 succeeded in 0.25 s: 3 read\nprice  12.50\n"
	for shown, want := range map[string]bool{
		printed: true,
		"23:59:59 INFO  load: wrote 3 rows\nRun 1 succeeded in 9.00 s: 3 read\nprice  12.50": true,
		"...\nRun 1 succeeded in 0.25 s: 3 read\n...":                                        true,
		"...\nRun 1 succeeded in 0.25 s: 4 read\n...":                                        false,
		"...\nRun 1 succeeded\n...":                                                          false,
		"...\nRun 1 succeeded in 0.25 s: 3 read":                                             false,
		"Run 1 succeeded in 0.25 s: 3 read\n...":                                             false,
		"...\nprice  12.51":                                                                  false,
		"":                                                                                   false,
	} {
		require.Equal(t, want, isSameOutput(shown, printed), shown)
	}
}

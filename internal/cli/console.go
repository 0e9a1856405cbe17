package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"stevedore/internal/engine/runreport"
)

// console is a command's input and output. Results go to out, and everything else to log.
type console struct {
	in       io.Reader
	out, log io.Writer
	terminal *terminal // nil unless a person is watching

	asJSON bool // --json
	quiet  bool // --quiet

	// flagsForAnswer is set by a command that has the options of Read file as flags. It turns such options into flags.
	flagsForAnswer func(properties map[string]string) []string
}

func (c *console) printJSON(value any) error {
	encoder := json.NewEncoder(c.out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printSavedFile prints nothing without --json.
func (c *console) printSavedFile(path string) error {
	if !c.asJSON {
		return nil
	}
	return c.printJSON(map[string]string{"file": path})
}

func (c *console) printChanged(label string, count int64) error {
	if c.asJSON {
		return c.printJSON(map[string]int64{"changed": count})
	}
	_, err := fmt.Fprintf(c.out, "%s: %d\n", label, count)
	return err
}

// printFailure keeps the indented lines of a list of problems, which cannot pass for lines of the log.
func (c *console) printFailure(failure *runreport.Failure) {
	fmt.Fprintln(c.log, "stevedore:", strings.ReplaceAll(printable(failure.Message), `\n  `, "\n  "))
}

// printAnswers shows the flags that would say how to read an ambiguous file, for a command that takes them.
func (c *console) printAnswers(failure *runreport.Failure) {
	if failure == nil || c.flagsForAnswer == nil {
		return
	}
	for _, answer := range failure.Answers {
		flags := strings.Join(c.flagsForAnswer(answer.Properties), " ")
		fmt.Fprintf(c.log, "  %s\n", printable(answer.Label+": "+flags))
	}
}

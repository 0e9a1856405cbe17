package documents

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"time"

	"stevedore/app/internal/background"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/internal/script/edit"
	"stevedore/internal/script/scriptfile"
)

// TypingDelay is how long the user must stop typing before the text is parsed, or the script checked.
const TypingDelay = 250 * time.Millisecond

// Diagnostic is an error in a script's text, or a warning about it.
type Diagnostic struct {
	Line    int // from 1; 0 if unknown
	Text    string
	Warning bool
}

// Code is the text of the code view. Text that parses becomes the current script a moment after it is typed.
type Code struct {
	// OnChange reports that typed text has been parsed.
	OnChange func()

	// Error is why the text does not parse, or nil. The script is then the last version that did.
	Error    *Diagnostic
	Warnings []Diagnostic

	documents *Model
	text      string
	lines     lineIndex
	parsing   background.Job
}

// NewCode returns the text model of whichever script is current.
func NewCode(documents *Model) *Code { return &Code{documents: documents} }

// Type takes the text as the user has changed it.
func (c *Code) Type(text string) {
	c.text = text
	c.parsing.After(TypingDelay, c.parse)
}

// Flush parses the text now if that is still to be done, and reports whether it was.
func (c *Code) Flush() bool {
	pending := c.parsing.Busy()
	if pending {
		c.parse()
	}
	return pending
}

// Unapplied reports whether the text holds anything that the script does not.
func (c *Code) Unapplied() bool { return c.parsing.Busy() || c.Error != nil }

// Discard forgets what was typed.
func (c *Code) Discard() {
	c.parsing.Cancel()
	c.Error = nil
	c.Warnings = nil
}

// Format makes the script's own JSON the text, and returns it.
func (c *Code) Format() string {
	c.Discard()
	c.text = string(c.documents.Script().Readable())
	c.lines = indexLines(c.text)
	return c.text
}

// LineOf returns the line of the text that a problem is about, or 0.
func (c *Code) LineOf(problem runreport.Problem) int {
	node := slices.IndexFunc(c.documents.Script().Nodes, func(n script.Node) bool { return n.ID == problem.Node })
	return c.lines.of(node, problem.Property, problem.Item)
}

func (c *Code) parse() {
	c.Discard()
	c.lines = indexLines(c.text)

	typed, warnings, err := scriptfile.Parse([]byte(c.text))
	if syntax, located := errors.AsType[*script.SyntaxError](err); located {
		c.Error = &Diagnostic{Line: syntax.Line, Text: syntax.Reason}
	} else if err != nil {
		c.Error = &Diagnostic{Text: err.Error()}
	} else {
		c.apply(typed, warnings)
	}
	c.OnChange()
}

func (c *Code) apply(typed *script.Script, warnings []string) {
	for _, warning := range warnings {
		c.Warnings = append(c.Warnings, parseWarning(warning))
	}

	name := c.documents.Current.Name()
	if typed.Name != name && typed.Name != "" {
		text := "the script keeps its name, " + name + "; to change it, use Script > Rename script"
		c.Warnings = append(c.Warnings, Diagnostic{Warning: true, Line: c.lines.of(-1, "name", 0), Text: text})
	}

	typed.Name = name

	if !bytes.Equal(typed.JSON(), c.documents.Script().JSON()) {
		c.documents.Do(edit.ChangeScript("code", func(s *script.Script) { *s = *typed }))
	}
}

var linePrefix = regexp.MustCompile(`^line (\d+): `)

// parseWarning reads a warning that may begin with its line.
func parseWarning(text string) Diagnostic {
	warning := Diagnostic{Text: text, Warning: true}
	if match := linePrefix.FindStringSubmatch(text); match != nil {
		warning.Line, _ = strconv.Atoi(match[1]) // one too large to read is no line
		warning.Text = text[len(match[0]):]
	}
	return warning
}

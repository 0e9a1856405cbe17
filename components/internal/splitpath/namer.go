package splitpath

import (
	"strings"

	"stevedore/connectors/errcode"
)

// MaxNameBytes leaves room, within a file system's 255, for a temporary file's prefix and a replay's suffix.
const MaxNameBytes = 200

// Namer gives the paths of one set of files. Add every file's values before asking for any Path.
type Namer struct {
	template *Template
	// For each column, first has the first value with each folded text, and ambiguous the folded texts that several values have.
	first     []map[string]string
	ambiguous []map[string]bool
}

// NewNamer returns a namer that has no files yet.
func NewNamer(template *Template) *Namer {
	n := &Namer{template: template}
	for range template.columns {
		n.first = append(n.first, map[string]string{})
		n.ambiguous = append(n.ambiguous, map[string]bool{})
	}
	return n
}

// Add notes a file, which has one value for each column.
func (n *Namer) Add(values []Value) {
	for column, value := range values {
		folded := fold(value.Text)
		if first, isKnown := n.first[column][folded]; !isKnown {
			n.first[column][folded] = value.Text
		} else if first != value.Text {
			n.ambiguous[column][folded] = true
		}
	}
}

// NameError says why a value cannot be put in a path.
type NameError struct {
	Column int
	Reason error
}

// Path returns the path of a file.
func (n *Namer) Path(values []Value) (string, *NameError) {
	path := n.template.start
	for _, next := range n.template.placeholders {
		value := values[next.column]
		path += escape(value, next.separator, n.ambiguous[next.column][fold(value.Text)])

		// The value's name goes from the last slash before it to the first one after it.
		restOfName := next.after
		if end := strings.IndexAny(restOfName, slashes); end >= 0 {
			restOfName = restOfName[:end]
		}
		name := path[strings.LastIndexAny(path, slashes)+1:] + restOfName
		if reason := checkName(name); reason != nil {
			return "", &NameError{Column: next.column, Reason: reason}
		}

		path += next.after
	}

	return path, nil
}

func checkName(name string) error {
	switch {
	case len(name) > MaxNameBytes:
		return errcode.TooLong.Errorf("makes a file name of %d bytes, and the most is %d; split by a shorter value",
			len(name), MaxNameBytes)
	case deviceName.MatchString(name):
		return errcode.InvalidValue.Errorf("makes the file name %s, which Windows keeps for a device; start the name in another way", name)
	}
	return nil
}

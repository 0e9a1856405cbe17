package xmlfile

import (
	"regexp"
	"slices"
	"strings"
)

// topLevel is the value of Records that takes the root as the only record.
const topLevel = "."

// step is one name of a path.
type step struct {
	local    string
	space    string
	hasSpace bool // otherwise any namespace will do
}

func (s step) matches(local, space string) bool {
	return (s.local == local || s.local == "*") && (!s.hasSpace || s.space == space)
}

// selector says which elements are records. With no paths, none is.
type selector struct {
	// paths has a second for a name with dots, which may be one name or, as in JSON, several.
	paths    [][]step
	fromRoot bool // otherwise a path may start at any depth
	// takesAll says that the records may be at several paths.
	takesAll bool
}

var stepPattern = regexp.MustCompile(`(\{[^}]*\})?(?:[^/:{]*:)?([^/]+)`)

// parseSelector takes order, orders/order, /export/orders/order, //order, or {uri}order. A prefix means nothing, so it is dropped.
func parseSelector(typed string) selector {
	typed = strings.TrimSpace(typed)
	if typed == topLevel {
		typed = "/*"
	}

	s := selector{paths: [][]step{parseSteps(typed)}}
	s.takesAll = strings.HasPrefix(typed, "//") || strings.Contains(typed, "*")
	s.fromRoot = strings.HasPrefix(typed, "/") && !strings.HasPrefix(typed, "//")
	if strings.Contains(typed, ".") && !strings.Contains(typed, "/") {
		s.paths = append(s.paths, parseSteps(strings.ReplaceAll(typed, ".", "/")))
	}

	s.paths = slices.DeleteFunc(s.paths, func(path []step) bool { return len(path) == 0 })
	return s
}

func parseSteps(path string) (steps []step) {
	for _, match := range stepPattern.FindAllStringSubmatch(path, -1) {
		steps = append(steps, step{local: match[2], space: strings.Trim(match[1], "{}"), hasSpace: match[1] != ""})
	}
	return steps
}

// matches tells whether the innermost of the open elements is a record.
func (s selector) matches(stack []openElement) bool {
	return slices.ContainsFunc(s.paths, func(path []step) bool {
		above := len(stack) - len(path)
		if above < 0 || s.fromRoot && above > 0 {
			return false
		}
		for i, step := range path {
			if open := &stack[above+i]; !step.matches(string(open.local()), open.space) {
				return false
			}
		}
		return true
	})
}

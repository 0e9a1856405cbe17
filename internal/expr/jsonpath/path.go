// Package jsonpath finds values in JSON text by a path, as PostgreSQL does in lax mode.
// A value is a piece of that text, so a number keeps every digit.
package jsonpath

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Path is the steps from the top of a document.
type Path []step

// maxSteps bounds the work on one document, which each step may read again.
const maxSteps = 100

type stepKind uint8

const (
	memberStep stepKind = iota
	elementStep
	everyElementStep
)

type step struct {
	kind  stepKind
	key   string
	index int64 // from the end if negative
}

var stepSyntax = regexp.MustCompile(`^\s*(?:` +
	`\.\s*([\pL_][\pL\pM\pN_]*)|` + // .name
	`\.\s*("(?:[^"\\]|\\.)*")|` + // ."any name"
	`\[\s*(\d{1,9})\s*\]|` + // [0]
	`\[\s*(last)\s*(?:-\s*(\d{1,9})\s*)?\]|` + // [last] and [last - 1]
	`\[\s*\*\s*\])`)

// Parse reads a path such as $.lines[0]."unit price".
func Parse(text string) (Path, error) {
	rest, hasRoot := strings.CutPrefix(strings.TrimSpace(text), "$")
	if !hasRoot {
		return nil, fmt.Errorf("the path %.60q must start with $, as in '$.lines[0].price'", text)
	}

	var path Path
	for rest != "" {
		if len(path) == maxSteps {
			return nil, fmt.Errorf("the path has more than %d steps", maxSteps)
		}

		match := stepSyntax.FindStringSubmatch(rest)
		if match == nil {
			return nil, fmt.Errorf(`the path cannot be read at %.60q; a step is .name, ."any name", [0], [last] or [*]`, rest)
		}

		next, err := stepOf(match)
		if err != nil {
			return nil, err
		}

		path = append(path, next)
		rest = rest[len(match[0]):]
	}

	return path, nil
}

func stepOf(match []string) (step, error) {
	name, quoted, index, last, beforeLast := match[1], match[2], match[3], match[4], match[5]
	switch {
	case name != "":
		return step{kind: memberStep, key: name}, nil
	case quoted != "":
		key, err := jsontext.AppendUnquote(nil, quoted)
		if err != nil {
			return step{}, fmt.Errorf("the name %.60s in the path is not a JSON string; check its backslashes", quoted)
		}
		return step{kind: memberStep, key: string(key)}, nil
	case index != "":
		return step{kind: elementStep, index: number(index)}, nil
	case last != "":
		return step{kind: elementStep, index: -1 - number(beforeLast)}, nil
	}

	return step{kind: everyElementStep}, nil
}

// number reads digits that stepSyntax has matched. None are 0.
func number(digits string) int64 {
	value, _ := strconv.ParseInt(digits, 10, 64)
	return value
}

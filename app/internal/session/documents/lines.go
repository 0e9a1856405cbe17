package documents

import (
	"encoding/json"
	"strconv"
	"strings"
)

// lineIndex knows where each node, property and list item stands in a script's text.
type lineIndex map[string]int

// maxDepth is the length of the path to a list item: nodes, node, properties, property, item.
const maxDepth = 5

// indexLines reads a script's JSON. It finds nothing in a text of another form.
func indexLines(text string) lineIndex {
	x := &indexer{text: text, decoder: json.NewDecoder(strings.NewReader(text)), line: 1, lines: lineIndex{}}
	x.value(nil)
	return x.lines
}

// of returns the line of a node's item, or else of its property, or else of the node; 0 if there is none.
// The node is its index in the script, and -1 is the script itself. Items count from 1.
func (l lineIndex) of(node int, property string, item int) int {
	path := []string{property, strconv.Itoa(item - 1)}
	least := 1
	if node >= 0 {
		path = append([]string{"nodes", strconv.Itoa(node), "properties"}, path...)
		least = 2
	}
	for n := len(path); n >= least; n-- {
		if line := l[key(path[:n])]; line > 0 && path[n-1] != "properties" {
			return line
		}
	}
	return 0
}

func key(path []string) string { return strings.Join(path, "\x00") }

type indexer struct {
	text         string
	decoder      *json.Decoder
	offset, line int
	lines        lineIndex
}

func (x *indexer) token() (json.Token, bool) {
	token, err := x.decoder.Token()
	end := int(x.decoder.InputOffset())
	x.line += strings.Count(x.text[x.offset:end], "\n")
	x.offset = end
	return token, err == nil
}

// value reads one value, and reports whether it was well formed.
func (x *indexer) value(path []string) bool {
	if len(path) > maxDepth {
		return x.decoder.Decode(new(json.RawMessage)) == nil
	}

	token, ok := x.token()
	if _, known := x.lines[key(path)]; ok && !known && len(path) > 0 {
		x.lines[key(path)] = x.line
	}

	opening, nested := token.(json.Delim)
	if !nested {
		return ok
	}

	for i := 0; x.decoder.More(); i++ {
		name := strconv.Itoa(i)
		if opening == '{' {
			token, _ := x.token()
			name, _ = token.(string)
		}
		if !x.value(append(path[:len(path):len(path)], name)) {
			return false
		}
	}

	_, ok = x.token()
	return ok
}

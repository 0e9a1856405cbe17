package textedit

import (
	"regexp"

	"stevedore/canvas/draw"
)

// Syntax colours a line by itself. Its pattern's four groups are comments, names or keywords, text, and other values.
type Syntax struct{ pattern *regexp.Regexp }

const (
	expressionKeywords = `and|or|not|is|null|true|false|in|between|like|ilike|case|when|then|else|end|cast|as|from|interval|distinct`
	sqlKeywords        = expressionKeywords +
		`|select|where|group|order|by|having|limit|join|left|right|full|inner|outer|on|using|union|all|with|exists|` +
		`insert|into|values|update|set|delete|truncate|merge|create|alter|drop|table|view|index|copy|call|asc|desc`
)

// The languages.
var (
	Plain = Syntax{regexp.MustCompile(`^()()()()`)}
	JSON  = Syntax{regexp.MustCompile(`(//.*)|("(?:[^"\\]|\\.)*")\s*:|("(?:[^"\\]|\\.)*"?)|(-?\b\d[\d.]*|\b(?:true|false|null)\b)`)}
	SQL   = Syntax{regexp.MustCompile(`(--.*)|\b([A-Z][A-Z_\d]+|(?i:` + sqlKeywords + `))\b|('[^']*'?)|(\b\d[\d.]*|\$\{[^}]*\})|"[^"]*"`)}
	// Expression colours its functions like keywords.
	Expression = Syntax{regexp.MustCompile(`(--.*)|\b((?i:` + expressionKeywords + `)\b|\w+\()|` +
		`('[^']*'?)|(\b\d[\d.]*|\$\{[^}]*\})|"[^"]*"`)}
	XML = Syntax{regexp.MustCompile(`(<\?.*\?>)|(</?\w+>?|/?>)|("[^"]*")|(&\w+;)`)}
)

var groupColors = [...]draw.Color{draw.Faint, draw.Violet, draw.Teal, draw.Blue}

// colors returns the colour of each byte of a line. Only the start of a very long line gets any.
func (s Syntax) colors(line string) func(offset int) draw.Color {
	const longest = 2000
	line = line[:min(len(line), longest)]
	colors := make([]draw.Color, len(line))
	for _, match := range s.pattern.FindAllStringSubmatchIndex(line, -1) {
		for group, color := range groupColors {
			for i := match[2*group+2]; i < match[2*group+3]; i++ {
				if line[i] != '(' || color != draw.Violet { // a function's bracket is matched with its name
					colors[i] = color
				}
			}
		}
	}

	return func(offset int) draw.Color {
		if offset >= len(colors) || colors[offset] == draw.None {
			return draw.Ink
		}
		return colors[offset]
	}
}

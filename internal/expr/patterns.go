package expr

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"stevedore/connectors/record"
)

var patternOperators = map[string][]overload{
	"like":  {like(false)},
	"ilike": {like(true)},
	"~":     {takes(textType, textType).builds(withParsedArg(booleanType, 1, regexpWith(""), matches))},
	"~*":    {takes(textType, textType).builds(withParsedArg(booleanType, 1, regexpWith("i"), matches))},
}

var patternFunctions = []function{
	define("regexp_like(text, pattern [, flags])", "Whether the pattern matches anywhere in the text.",
		takes(textType, textType, textType).lastOptional().builds(withFlags(booleanType, 2, matches))),
	define("regexp_count(text, pattern)", "How many times the pattern matches.",
		takes(textType, textType).builds(withFlags(integerType, 2, func(c *call, pattern *cancellableRegexp) error {
			var count int64
			err := pattern.each(c.meter, c.bytes(0), func([]int) bool {
				count++
				return true
			})
			return c.returnChecked(count, err)
		}))),
	define("regexp_substr(text, pattern)", "The first match, or NULL.",
		takes(textType, textType).builds(withFlags(textType, 2, matchOf(0)))),
	define("regexp_extract(text, pattern)", "What the first bracketed group matched, or the whole match if there is no group, or NULL.",
		takes(textType, textType).builds(withFlags(textType, 2, matchOf(1)))),
	define("regexp_replace(text, pattern, replacement [, flags])",
		`Replaces the first match, or all with the flag g. \1 to \9 are the groups, and \& the match.`,
		takes(textType, textType, textType, textType).lastOptional().builds(withFlags(textType, 3, replaceMatches))),
}

// In a parsed LIKE pattern, these stand for % and _.
const anyRun, anyOne rune = -1, -2

func like(foldCase bool) overload {
	return takes(textType, textType, textType).lastOptional().builds(func(args []*term) (*term, error) {
		escape, err := fixedText(args, 2, "escape character")
		if len(args) == 2 {
			escape = `\`
		}
		if err == nil && utf8.RuneCountInString(escape) > 1 {
			err = errorAt(args[2].at, "ESCAPE takes one character, or '' for none")
		}
		if err != nil {
			return nil, err
		}

		parse := func(pattern string) (likePattern, error) {
			parsed, err := parseLike(pattern, escape, foldCase)
			const short = 32 // for such a pattern, lowering the whole text costs more than it saves
			if foldCase && len(parsed) <= short {
				return likePattern{runes: parsed}, err
			}
			return likePattern{parsed, piecesOf(parsed)}, err
		}
		return withParsedArg(booleanType, 1, parse, func(c *call, pattern likePattern) error {
			text := c.bytes(0)
			if err := c.meter.spend(len(text)); err != nil {
				return err
			}

			if pattern.pieces == nil {
				found, err := matchLike(c.meter, text, pattern.runes, foldCase)
				if err != nil {
					return err
				}
				return c.returnBool(found)
			}

			if foldCase {
				c.scratch = appendLower(c.buffer(), text)
				text = c.scratch
			}

			return c.returnBool(matchPieces(text, pattern.pieces))
		})(args)
	})
}

type likePattern struct {
	runes  []rune
	pieces [][]byte // the texts around each %; nil if it must be matched by characters, as with a _
}

func piecesOf(pattern []rune) [][]byte {
	if slices.Contains(pattern, anyOne) {
		return nil
	}

	pieces := [][]byte{nil}
	for _, r := range pattern {
		last := len(pieces) - 1
		if r != anyRun {
			pieces[last] = utf8.AppendRune(pieces[last], r)
		} else if last == 0 || pieces[last] != nil { // %% is %
			pieces = append(pieces, nil)
		}
	}

	return pieces
}

func appendLower(out, text []byte) []byte {
	for _, r := range string(text) {
		out = utf8.AppendRune(out, unicode.ToLower(r))
	}
	return out
}

// matchPieces is the fast path beside matchLike, for a pattern with no _. It takes linear time, where matchLike takes
// the text times the pattern. Without it, a job that filters by LIKE takes 1.3 times the CPU.
func matchPieces(text []byte, pieces [][]byte) bool {
	last := len(pieces) - 1
	text, found := bytes.CutPrefix(text, pieces[0])
	if last == 0 {
		return found && len(text) == 0
	}
	for i := 1; i < last && found; i++ {
		_, text, found = bytes.Cut(text, pieces[i])
	}
	return found && bytes.HasSuffix(text, pieces[last])
}

func parseLike(pattern, escape string, foldCase bool) (parsed []rune, err error) {
	escaped := false
	for _, r := range pattern {
		switch {
		case !escaped && string(r) == escape:
			escaped = true
			continue
		case !escaped && r == '%':
			r = anyRun
		case !escaped && r == '_':
			r = anyOne
		case foldCase:
			r = unicode.ToLower(r)
		}

		parsed = append(parsed, r)
		escaped = false
	}

	if escaped {
		return nil, fmt.Errorf("a LIKE pattern cannot end in its escape character; write %s twice", escape)
	}

	return parsed, nil
}

// matchLike goes back only to the latest %, so no pattern takes exponential time.
func matchLike(m *meter, text []byte, pattern []rune, foldCase bool) (bool, error) {
	at := 0
	next := 0
	runAt := 0
	runNext := -1
	for at < len(text) {
		r, size := utf8.DecodeRune(text[at:])
		if foldCase {
			r = unicode.ToLower(r)
		}

		switch {
		case next < len(pattern) && pattern[next] == anyRun:
			next++
			if next == len(pattern) {
				return true, nil
			}
			runAt, runNext = at, next
		case next < len(pattern) && (pattern[next] == r || pattern[next] == anyOne):
			at += size
			next++
		case runNext < 0:
			return false, nil
		default:
			if err := m.spend(at - runAt); err != nil {
				return false, err
			}
			runAt += skipRunes(text[runAt:], 1)
			at, next = runAt, runNext
		}
	}

	for next < len(pattern) && pattern[next] == anyRun {
		next++
	}

	return next == len(pattern), nil
}

func regexpWith(flags string) func(string) (*cancellableRegexp, error) {
	mode := "(?s)"
	if strings.Contains(flags, "n") {
		mode = "(?m)"
	}
	if strings.Contains(flags, "i") {
		mode += "(?i)"
	}

	return func(pattern string) (*cancellableRegexp, error) {
		if len(pattern) > maxLength {
			return nil, fmt.Errorf("a regular expression may have at most %d bytes", maxLength)
		}
		compiled, err := compileRegexp(mode + pattern)
		if err != nil {
			return nil, errors.New(strings.Replace(err.Error(), mode, "", 1))
		}
		return compiled, nil
	}
}

// withFlags builds a function of text and a pattern, whose flags are at the given argument if it is there.
func withFlags(result record.Type, arg int, run func(*call, *cancellableRegexp) error) builder {
	return func(args []*term) (*term, error) {
		flags, err := fixedText(args, arg, "flags")
		if err != nil {
			return nil, err
		}
		if strings.Trim(flags, "gin") != "" {
			return nil, errorAt(args[arg].at, "the flags are i (ignore case), g (every match) and n (^ and $ match at each line)")
		}
		return withParsedArg(result, 1, regexpWith(flags), run)(args)
	}
}

func matches(c *call, pattern *cancellableRegexp) error {
	found, err := pattern.matches(c.meter, c.bytes(0))
	if err != nil {
		return err
	}
	return c.returnBool(found)
}

func matchOf(group int) func(*call, *cancellableRegexp) error {
	return func(c *call, pattern *cancellableRegexp) error {
		match, err := pattern.find(c.meter, c.bytes(0), 0)
		if err != nil {
			return err
		}
		at := 2 * min(group, pattern.NumSubexp())
		if match == nil || match[at] < 0 {
			return c.returnNull()
		}
		return c.returnBytes(c.bytes(0)[match[at]:match[at+1]])
	}
}

func replaceMatches(c *call, pattern *cancellableRegexp) error {
	text := c.bytes(0)
	replacement := c.bytes(2)
	all := bytes.ContainsRune(c.bytesOr(3, nil), 'g')
	out, done := c.buffer(), 0
	err := pattern.each(c.meter, text, func(match []int) bool {
		out = appendReplacement(append(out, text[done:match[0]]...), replacement, text, match)
		done = match[1]
		return all && len(out) <= maxValueBytes && c.meter.spend(len(replacement)) == nil
	})
	if err != nil {
		return err
	}

	return c.returnBuilt(append(out, text[done:]...))
}

func appendReplacement(out, replacement, text []byte, match []int) []byte {
	for i := 0; i < len(replacement) && len(out) <= maxValueBytes; i++ {
		if replacement[i] != '\\' || i+1 == len(replacement) {
			out = append(out, replacement[i])
			continue
		}

		i++
		switch next := replacement[i]; {
		case next == '&':
			out = append(out, text[match[0]:match[1]]...)
		case '1' <= next && next <= '9':
			if at := 2 * int(next-'0'); at < len(match) && match[at] >= 0 {
				out = append(out, text[match[at]:match[at+1]]...)
			}
		case next == '\\':
			out = append(out, next)
		default:
			out = append(out, '\\', next)
		}
	}

	return out
}

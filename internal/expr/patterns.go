package expr

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"stevedore/connectors/record"
)

var patternOperators = map[string][]form{
	"like":  {like(false)},
	"ilike": {like(true)},
	"~":     {takes(textType, textType).builds(withSetting(booleanType, 1, regexpWith(""), matches))},
	"~*":    {takes(textType, textType).builds(withSetting(booleanType, 1, regexpWith("i"), matches))},
}

var patternFunctions = []function{
	define("regexp_like(text, pattern [, flags])", "Whether the pattern matches anywhere in the text.",
		takes(textType, textType, textType).lastOptional().builds(withFlags(booleanType, 2, matches))),
	define("regexp_count(text, pattern)", "How many times the pattern matches.",
		takes(textType, textType).builds(withFlags(integerType, 2, func(c *call, pattern *regexp.Regexp) error {
			return c.returnInt(int64(len(pattern.FindAllIndex(c.bytes(0), -1))))
		}))),
	define("regexp_substr(text, pattern)", "The first match, or NULL.", takes(textType, textType).builds(withFlags(textType, 2, matchOf(0)))),
	define("regexp_extract(text, pattern)", "What the first bracketed group matched, or the whole match if there is no group, or NULL.",
		takes(textType, textType).builds(withFlags(textType, 2, matchOf(1)))),
	define("regexp_replace(text, pattern, replacement [, flags])", `Replaces the first match, or all with the flag g. \1 to \9 are the groups, and \& the match.`,
		takes(textType, textType, textType, textType).lastOptional().builds(withFlags(textType, 3, replaceMatches))),
}

// In a parsed LIKE pattern, these stand for % and _.
const anyRun, anyOne rune = -1, -2

func like(foldCase bool) form {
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
		parse := func(pattern string) ([]rune, error) { return parseLike(pattern, escape, foldCase) }
		return withSetting(booleanType, 1, parse, func(c *call, pattern []rune) error {
			return c.returnBool(matchLike(c.bytes(0), pattern, foldCase))
		})(args)
	})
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
		parsed, escaped = append(parsed, r), false
	}
	if escaped {
		return nil, fmt.Errorf("a LIKE pattern cannot end in its escape character; write %s twice", escape)
	}
	return parsed, nil
}

// matchLike goes back only to the latest %, so no pattern takes exponential time.
func matchLike(text []byte, pattern []rune, foldCase bool) bool {
	at, next, runAt, runNext := 0, 0, 0, -1
	for at < len(text) {
		r, size := utf8.DecodeRune(text[at:])
		if foldCase {
			r = unicode.ToLower(r)
		}
		switch {
		case next < len(pattern) && pattern[next] == anyRun:
			if next++; next == len(pattern) {
				return true
			}
			runAt, runNext = at, next
		case next < len(pattern) && (pattern[next] == r || pattern[next] == anyOne):
			at, next = at+size, next+1
		case runNext < 0:
			return false
		default:
			runAt += skipRunes(text[runAt:], 1)
			at, next = runAt, runNext
		}
	}
	for next < len(pattern) && pattern[next] == anyRun {
		next++
	}
	return next == len(pattern)
}

func regexpWith(flags string) func(string) (*regexp.Regexp, error) {
	mode := "(?s)"
	if strings.Contains(flags, "n") {
		mode = "(?m)"
	}
	if strings.Contains(flags, "i") {
		mode += "(?i)"
	}
	return func(pattern string) (*regexp.Regexp, error) {
		if len(pattern) > maxLength {
			return nil, fmt.Errorf("a regular expression may have at most %d bytes", maxLength)
		}
		compiled, err := regexp.Compile(mode + pattern)
		if err != nil {
			return nil, errors.New(strings.Replace(err.Error(), mode, "", 1))
		}
		return compiled, nil
	}
}

// withFlags builds a function of text and a pattern, whose flags are at the given argument if it is there.
func withFlags(result record.Type, arg int, run func(*call, *regexp.Regexp) error) builder {
	return func(args []*term) (*term, error) {
		flags, err := fixedText(args, arg, "flags")
		if err != nil {
			return nil, err
		}
		if strings.Trim(flags, "gin") != "" {
			return nil, errorAt(args[arg].at, "the flags are i (ignore case), g (every match) and n (^ and $ match at each line)")
		}
		return withSetting(result, 1, regexpWith(flags), run)(args)
	}
}

func matches(c *call, pattern *regexp.Regexp) error { return c.returnBool(pattern.Match(c.bytes(0))) }

func matchOf(group int) func(*call, *regexp.Regexp) error {
	return func(c *call, pattern *regexp.Regexp) error {
		match, at := pattern.FindSubmatchIndex(c.bytes(0)), 2*min(group, pattern.NumSubexp())
		if match == nil || match[at] < 0 {
			return c.returnNull()
		}
		return c.returnBytes(c.bytes(0)[match[at]:match[at+1]])
	}
}

func replaceMatches(c *call, pattern *regexp.Regexp) error {
	text, limit := c.bytes(0), 1
	if strings.Contains(string(c.bytesOr(3, nil)), "g") {
		limit = -1
	}
	out, done := c.buffer(), 0
	for _, match := range pattern.FindAllSubmatchIndex(text, limit) {
		out, done = appendReplacement(append(out, text[done:match[0]]...), c.bytes(2), text, match), match[1]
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

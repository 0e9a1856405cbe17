package expr

import (
	"io"
	"regexp"
	resyntax "regexp/syntax"
	"slices"
	"unicode/utf8"
)

// cancellableRegexp is a regular expression whose searches can be cancelled. Those of the regexp package cannot,
// and they take time in proportion to the text times the pattern, for each match.
type cancellableRegexp struct {
	*regexp.Regexp
	parsed       *resyntax.Regexp
	instructions int
	// looksBehind says that it has ^ or \b, so a search that starts inside the text must see the character before.
	looksBehind bool
	afterOne    *regexp.Regexp // any character, and then the pattern as group 1; nil until it is needed
}

func compileRegexp(pattern string) (*cancellableRegexp, error) {
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}

	parsed, _ := resyntax.Parse(pattern, resyntax.Perl) // it has just compiled
	program, _ := resyntax.Compile(parsed.Simplify())
	s := &cancellableRegexp{Regexp: compiled, parsed: parsed, instructions: len(program.Inst)}
	s.looksBehind = slices.ContainsFunc(program.Inst, func(inst resyntax.Inst) bool {
		return inst.Op == resyntax.InstEmptyWidth && resyntax.EmptyOp(inst.Arg)&^(resyntax.EmptyEndLine|resyntax.EmptyEndText) != 0
	})
	if _, isLiteral := compiled.LiteralPrefix(); isLiteral && !s.looksBehind {
		s.instructions = 1
	}

	return s, nil
}

// isShortSearch tells whether a search may run with no check for cancellation, which halves the CPU of a job.
// A meter with maxSteps needs the exact steps.
func (s *cancellableRegexp) isShortSearch(m *meter, text []byte) bool {
	const mostSteps = 1 << 24
	return m.maxSteps == 0 && len(text)*s.instructions <= mostSteps
}

func (s *cancellableRegexp) matches(m *meter, text []byte) (bool, error) {
	if s.isShortSearch(m, text) {
		return s.Match(text), m.spend(len(text) * s.instructions)
	}
	found := s.MatchReader(&meteredText{text, m, s.instructions})
	return found, m.err
}

// find returns the places of the first match at or after an offset, and of its groups, or nil.
func (s *cancellableRegexp) find(m *meter, text []byte, from int) (match []int, err error) {
	pattern := s.Regexp
	if from > 0 && s.looksBehind {
		if s.afterOne == nil {
			s.afterOne, err = regexp.Compile(`(?s:.)(` + s.parsed.String() + `)`)
			if err != nil {
				return nil, err
			}
		}
		_, size := utf8.DecodeLastRune(text[:from])
		pattern = s.afterOne
		from -= size
	}

	if rest := text[from:]; s.isShortSearch(m, rest) {
		match = pattern.FindSubmatchIndex(rest)
		err = m.spend(len(rest) * s.instructions)
	} else {
		match = pattern.FindReaderSubmatchIndex(&meteredText{rest, m, s.instructions})
		err = m.err
	}

	if match == nil || err != nil {
		return nil, err
	}

	if pattern == s.afterOne {
		match = match[2:]
	}

	for i, at := range match {
		if at >= 0 {
			match[i] = from + at
		}
	}

	return match, nil
}

// each passes on the matches that FindAllSubmatchIndex would return, for as long as use returns true.
func (s *cancellableRegexp) each(m *meter, text []byte, use func(match []int) bool) error {
	for from, lastEnd := 0, -1; from <= len(text); {
		match, err := s.find(m, text, from)
		if match == nil {
			return err
		}

		start, end := match[0], match[1]
		isEmptyAfterMatch := end == from && start == lastEnd
		if !isEmptyAfterMatch && !use(match) {
			return nil
		}

		if end == from {
			_, size := utf8.DecodeRune(text[from:])
			from += max(size, 1)
		} else {
			from = end
		}

		lastEnd = end
	}

	return nil
}

// meteredText ends early once its meter halts.
type meteredText struct {
	rest         []byte
	meter        *meter
	instructions int
}

func (t *meteredText) ReadRune() (r rune, size int, err error) {
	if len(t.rest) == 0 || t.meter.spend(t.instructions) != nil {
		return 0, 0, io.EOF
	}
	r, size = utf8.DecodeRune(t.rest)
	t.rest = t.rest[size:]
	return r, size, nil
}

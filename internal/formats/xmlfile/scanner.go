package xmlfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"stevedore/internal/formats"
)

// This file cuts XML into tokens. encoding/xml cannot go on after a bad value, so one record would stop the whole file.
// It also holds a text of any length in memory.

type tokenKind uint8

const (
	textToken tokenKind = iota
	cdataToken
	startToken // <a> or <a/>
	endToken
	commentToken // or a processing instruction
	doctypeToken
)

const cdataStart, cdataEnd = "<![CDATA[", "]]>"

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

// kindOf takes text that starts with a token.
func kindOf(text []byte) tokenKind {
	switch {
	case text[0] != '<':
		return textToken
	case hasPrefix(text, "</"):
		return endToken
	case hasPrefix(text, "<?"), hasPrefix(text, "<!--"):
		return commentToken
	case hasPrefix(text, cdataStart):
		return cdataToken
	case hasPrefix(text, "<!DOCTYPE"):
		return doctypeToken
	}
	return startToken
}

// tokenLength returns the length of the first token, or 0 if its end is not in the text.
func tokenLength(text []byte) int {
	switch kindOf(text) {
	case textToken:
		return max(0, bytes.IndexByte(text, '<'))
	case cdataToken:
		return lengthThrough(text, len(cdataStart), cdataEnd)
	case doctypeToken:
		return doctypeLength(text)
	case commentToken:
		if text[1] == '?' {
			return lengthThrough(text, len("<?"), "?>")
		}
		return lengthThrough(text, len("<!--"), "-->")
	default:
		return tagLength(text)
	}
}

func lengthThrough(text []byte, from int, end string) int {
	at := bytes.Index(text[from:], []byte(end))
	if at < 0 {
		return 0
	}
	return from + at + len(end)
}

// tagLength ends a broken tag before the next <, so that an unclosed quote is reported on its own line.
func tagLength(text []byte) int {
	var quote byte
	for i := 1; i < len(text); i++ {
		switch b := text[i]; {
		case b == '<':
			return i
		case quote != 0:
			if b == quote {
				quote = 0
			}
		case b == '"', b == '\'':
			quote = b
		case b == '>':
			return i + 1
		}
	}
	return 0
}

func doctypeLength(text []byte) int {
	inBrackets := false
	for i := 0; i < len(text); {
		step := 1
		switch b := text[i]; {
		case b == '"', b == '\'':
			step = lengthThrough(text[i:], 1, string(b))
		case kindOf(text[i:]) == commentToken:
			step = tokenLength(text[i:])
		case b == '[', b == ']':
			inBrackets = b == '['
		case b == '>' && !inBrackets:
			return i + 1
		}
		if step == 0 {
			return 0
		}
		i += step
	}
	return 0
}

// scanner gives the tokens of a stream.
type scanner struct {
	tokens   *bufio.Scanner
	line     int64 // where the latest token starts
	nextLine int64
}

func newScanner(text io.Reader) *scanner {
	tokens := bufio.NewScanner(fullReader{text})
	tokens.Buffer(make([]byte, 32<<10), formats.MaxRowBytes)
	tokens.Split(splitToken)
	return &scanner{tokens: tokens, nextLine: 1}
}

var errCutToken = errors.New("the text ends within a token")

func splitToken(text []byte, atEOF bool) (advance int, token []byte, err error) {
	if len(text) == 0 {
		return 0, nil, nil
	}
	length := tokenLength(text)
	switch {
	case length > 0:
		return length, text[:length], nil
	case !atEOF:
		return 0, nil, nil
	case kindOf(text) == textToken:
		return len(text), text, nil
	}
	return 0, nil, errCutToken
}

// next returns a token, which is valid until the next call, or io.EOF.
func (s *scanner) next() ([]byte, error) {
	s.line = s.nextLine
	found := s.tokens.Scan()
	switch err := s.tokens.Err(); {
	case err == nil && found:
		s.nextLine += countLineEnds(s.tokens.Bytes())
		return s.tokens.Bytes(), nil
	case err == nil:
		return nil, io.EOF
	case errors.Is(err, bufio.ErrTooLong):
		return nil, formats.TooLong(s.line)
	case errors.Is(err, errCutToken):
		return nil, errSyntax(s.line, "the file ends within a tag, a comment or CDATA, so it may have been cut short")
	default:
		return nil, err
	}
}

func countLineEnds(token []byte) (count int64) {
	for i, b := range token {
		if b == '\r' || b == '\n' && (i == 0 || token[i-1] != '\r') {
			count++
		}
	}
	return count
}

// fullReader fills each buffer, since a long token is searched from its start after every read.
type fullReader struct{ io.Reader }

func (r fullReader) Read(buffer []byte) (filled int, err error) {
	for filled < len(buffer) && err == nil {
		var n int
		n, err = r.Reader.Read(buffer[filled:])
		filled += n
	}
	return filled, err
}

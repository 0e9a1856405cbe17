package xlsx

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

// plainForms are what stands around the value in nearly every cell.
var plainForms = [][2][]byte{
	{[]byte("><v>"), []byte("</v></c>")},
	{[]byte("><is><t>"), []byte("</t></is></c>")},
}

// takePlainCell is the fast path beside decodeCell. It reads the next cell if that has one of the plain forms and no escape.
// Without it, a copy of a workbook to CSV takes 1.6 times the CPU.
// The decoder must have just read a tag. The value is valid until more is read.
func (t *tokens) takePlainCell() (cell storedCell, ok bool) {
	ahead, _ := t.buffered.Peek(t.buffered.Buffered())
	rest, ok := bytes.CutPrefix(ahead, []byte("<c"))
	if !ok {
		return cell, false
	}

	cell.address, rest = cutAttribute(rest, ` r="`)
	cell.style, rest = cutAttribute(rest, ` s="`)
	cell.kind, rest = cutAttribute(rest, ` t="`)
	for _, form := range plainForms {
		inside, opened := bytes.CutPrefix(rest, form[0])
		end := bytes.IndexByte(inside, '<')
		if opened && end >= 0 && bytes.HasPrefix(inside[end:], form[1]) && isLiteral(inside[:end]) {
			cell.value, cell.hasValue = inside[:end], true
			_, _ = t.buffered.Discard(len(ahead) - len(inside) + end + len(form[1]))
			return cell, true
		}
	}

	return cell, false
}

// cutAttribute takes off an attribute whose value is letters and digits, and leaves any other text whole.
func cutAttribute(text []byte, opening string) (value string, rest []byte) {
	if len(text) < len(opening) || string(text[:len(opening)]) != opening {
		return "", text
	}
	rest = text[len(opening):]
	end := slices.IndexFunc(rest, func(b byte) bool { return b-'0' > 9 && (b|0x20)-'a' > 'z'-'a' })
	if end < 0 || rest[end] != '"' {
		return "", text
	}
	return string(rest[:end]), rest[end+1:]
}

// isLiteral is true for text that XML and the workbook's own escapes are sure to leave as it is.
func isLiteral(text []byte) bool {
	const leadOfNonCharacters = 0xef
	for i, b := range text {
		if b < ' ' || b == '&' || b == '>' || b == leadOfNonCharacters || b == 'x' && i > 0 && text[i-1] == '_' {
			return false
		}
	}
	return utf8.Valid(text)
}

package locale

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// number is a number's text without its sign and currency.
type number struct {
	body     []byte
	negative bool
	plus     bool
	// accounting says that brackets or a minus behind the digits made it negative, as only amounts are written.
	accounting bool
	currency   rune
}

func isDigit(b byte) bool { return b-'0' <= 9 }

// afterDigits is several times faster than bytes.TrimLeft, which builds a set for each call.
func afterDigits(text []byte) []byte {
	for len(text) > 0 && isDigit(text[0]) {
		text = text[1:]
	}
	return text
}

// foldWidth gives ASCII for the full-width digits and signs that East Asian keyboards type.
func foldWidth(text []byte) []byte {
	const fullWidthLead = 0xef
	if len(text) == 0 || text[0] != fullWidthLead {
		return text
	}
	return width.Fold.Bytes(text)
}

// stripAffixes takes off a sign or brackets and a currency symbol, on either side.
func stripAffixes(text []byte) (n number, ok bool) {
	text = foldWidth(text)
	take := func(r rune) bool {
		switch {
		case (r == '-' || r == '−') && !n.negative && !n.plus:
			n.negative = true
		case r > '#' && n.currency == 0 && unicode.Is(unicode.Sc, r):
			n.currency = r
		default:
			return unicode.IsSpace(r)
		}
		return true
	}
	if last := len(text) - 1; last > 0 && text[0] == '(' && text[last] == ')' {
		n.negative = true
		n.accounting = true
		text = text[1:last]
	} else if last > 0 && text[0] == '+' {
		n.plus, text = true, text[1:]
	}

	for len(text) > 0 && !isDigit(text[0]) {
		r, size := utf8.DecodeRune(text)
		if !take(r) {
			break
		}
		text = text[size:]
	}

	signedBefore := n.negative
	for len(text) > 0 && !isDigit(text[len(text)-1]) {
		r, size := utf8.DecodeLastRune(text)
		if !take(r) {
			return n, false
		}
		text = text[:len(text)-size]
	}

	n.body = text
	n.accounting = n.accounting || n.negative && !signedBefore
	return n, len(text) > 0 && (isDigit(text[0]) || text[0] == '.' || text[0] == ',')
}

// parsedNumber is a number as one decimal mark reads it.
type parsedNumber struct {
	text         []byte // canonical
	whole, scale int
	exponent     bool
	groups       int // the separators between thousands
	separator    rune
	indian       bool // some of the groups have two digits
}

// read appends the number to out, if it is well formed with this decimal mark.
func (n number) read(out []byte, mark byte) (f parsedNumber, ok bool) {
	if n.negative {
		out = append(out, '-')
	}

	rest := n.body
	group := 0
	groups := 0
	separator := rune(0)
	for len(rest) > 0 && rest[0] != mark && rest[0]|0x20 != 'e' {
		if isDigit(rest[0]) {
			out = append(out, rest[0])
			rest = rest[1:]
			group++
			f.whole++
			continue
		}

		r, size := utf8.DecodeRune(rest)
		isFirst := groups == 0 && group >= 1 && group <= 3 && n.body[0] != '0'
		isLater := groups > 0 && r == separator && (group == 3 || group == 2 && r == ',') // two, as in India
		if !isGroupSeparator(r) || !isFirst && !isLater {
			return f, false
		}

		f.indian = f.indian || isLater && group == 2
		rest = rest[size:]
		group = 0
		groups++
		separator = r
	}

	if groups > 0 && group != 3 {
		return f, false
	}

	if len(rest) > 0 && rest[0] == mark {
		fraction := rest[1:]
		rest = afterDigits(fraction)
		f.scale = len(fraction) - len(rest)
		out = append(append(out, '.'), fraction[:f.scale]...)
	}

	f.exponent = len(rest) > 0
	if f.exponent {
		digits := bytes.TrimPrefix(bytes.TrimPrefix(rest[1:], []byte("-")), []byte("+"))
		if rest[0]|0x20 != 'e' || len(digits) == 0 || len(digits) > 3 || len(afterDigits(digits)) > 0 {
			return f, false
		}
	}

	out = append(out, rest...)
	f.text = out
	f.groups = groups
	f.separator = separator
	return f, f.whole+f.scale > 0
}

func isGroupSeparator(r rune) bool {
	return r == ',' || r == '.' || r == ' ' || r == '\'' || r == '’' || r == '\u00a0' || r == '\u202f'
}

// looksLikeCode is true for a number whose spelling would be lost, as in 007, +4420 or 12E4.
func (n number) looksLikeCode(f parsedNumber) bool {
	return f.whole > 1 && n.body[0] == '0' || f.scale == 0 && (n.plus || f.exponent && !bytes.ContainsAny(n.body, "+-"))
}

// isCode is true for a text that a number would not give back, such as 007, +4420 or 12E4.
func isCode(text []byte) bool {
	digits := bytes.TrimPrefix(text, []byte("-"))
	startsPlainly := len(digits) > 0 && isDigit(digits[0]) && (digits[0] != '0' || len(digits) == 1 || !isDigit(digits[1]))
	if startsPlainly && !hasExponent(text) {
		return false
	}

	n, ok := stripAffixes(text)
	var scratch [32]byte
	for i := 0; ok && i < len(decimalMarks); i++ {
		if f, fits := n.read(scratch[:0], decimalMarks[i]); fits {
			return n.looksLikeCode(f)
		}
	}

	return false
}

func hasExponent(text []byte) bool {
	return bytes.IndexByte(text, 'e') >= 0 || bytes.IndexByte(text, 'E') >= 0
}

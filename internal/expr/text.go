package expr

import (
	"bytes"
	"errors"
	"fmt"
	"unicode"
	"unicode/utf8"
)

var (
	lengthOverloads = []overload{
		takes(textType).gives(integerType, func(c *call) error { return c.returnInt(runeCount(c.bytes(0))) }),
		takes(binaryType).gives(integerType, byteLength),
	}
	substringOverload = takes(textType, integerType, integerType).lastOptional().gives(textType, substring)
	space             = []byte(" ")
)

var textFunctions = []function{
	define("length(text)", "The number of characters, or of bytes in binary data.", lengthOverloads...),
	define("char_length(text)", "The same as length.", lengthOverloads...),
	define("octet_length(text)", "The number of bytes, in UTF-8.",
		takes(textType).gives(integerType, byteLength), takes(binaryType).gives(integerType, byteLength)),
	define("lower(text)", "The text in lower case.", changeCase(func(r, _ rune) rune { return unicode.ToLower(r) })),
	define("upper(text)", "The text in upper case.", changeCase(func(r, _ rune) rune { return unicode.ToUpper(r) })),
	define("initcap(text)", "Each word with a capital first letter, and the rest in lower case.", changeCase(func(r, previous rune) rune {
		if unicode.IsLetter(previous) || unicode.IsDigit(previous) {
			return unicode.ToLower(r)
		}
		return unicode.ToUpper(r)
	})),
	define("trim(text [, characters])", "Drops spaces, or any of the characters, from both ends.", trimmed(bytes.Trim, bytes.TrimFunc)),
	define("btrim(text [, characters])", "The same as trim.", trimmed(bytes.Trim, bytes.TrimFunc)),
	define("ltrim(text [, characters])", "Trims the start.", trimmed(bytes.TrimLeft, bytes.TrimLeftFunc)),
	define("rtrim(text [, characters])", "Trims the end.", trimmed(bytes.TrimRight, bytes.TrimRightFunc)),
	define("left(text, count)", "The first characters. A negative count leaves that many off the end.",
		takes(textType, integerType).gives(textType, func(c *call) error {
			text, count := c.bytes(0), c.int(1)
			if count < 0 {
				count += runeCount(text)
			}
			return c.returnBytes(text[:skipRunes(text, count)])
		})),
	define("right(text, count)", "The last characters. A negative count leaves that many off the start.",
		takes(textType, integerType).gives(textType, func(c *call) error {
			text := c.bytes(0)
			skip := -max(c.int(1), -maxValueBytes<<8)
			if skip <= 0 {
				skip += runeCount(text)
			}
			return c.returnBytes(text[skipRunes(text, skip):])
		})),
	define("substring(text, start [, count])", "The characters from a position, counted from 1.", substringOverload),
	define("substr(text, start [, count])", "The same as substring.", substringOverload),
	define("strpos(text, part)", "Where the part first stands, counted from 1, or 0.", positionOf(1, 0)),
	define("position(part IN text)", "The same as strpos.", positionOf(0, 1)),
	define("starts_with(text, prefix)", "Whether the text starts with the prefix.",
		takes(textType, textType).gives(booleanType, func(c *call) error { return c.returnBool(bytes.HasPrefix(c.bytes(0), c.bytes(1))) })),
	define("replace(text, from, to)", "Replaces every occurrence.", takes(textType, textType, textType).gives(textType, replace)),
	define("translate(text, from, to)", "Swaps each character of from for the one at its place in to, or drops it if there is none.",
		takes(textType, textType, textType).builds(translated)),
	define("split_part(text, delimiter, n)", "The nth piece, counted from 1, or from the end if n is negative.",
		takes(textType, textType, integerType).gives(textType, splitPart)),
	define("lpad(text, length [, fill])", "Pads the start to a length. Longer text is cut to it.", padded(true)),
	define("rpad(text, length [, fill])", "Pads the end to a length. Longer text is cut to it.", padded(false)),
	define("repeat(text, count)", "The text, several times over.", takes(textType, integerType).gives(textType, repeat)),
	define("reverse(text)", "The characters in reverse order.", takes(textType).gives(textType, reverse)),
	define("concat(value, ...)", "Joins values as text. NULLs are ignored.",
		takesAny(1, func(args []*term) (*term, error) { return lenient(textType, concat, args...), nil })),
	define("concat_ws(separator, value, ...)", "Joins values with a separator. NULLs are ignored.",
		takesAny(2, func(args []*term) (*term, error) { return apply(textType, concatWithSeparator, 1, args), nil })),
	define("ascii(text)", "The code point of the first character.", takes(textType).gives(integerType, func(c *call) error {
		r, size := utf8.DecodeRune(c.bytes(0))
		if size == 0 {
			return c.returnInt(0)
		}
		return c.returnInt(int64(r))
	})),
	define("chr(code)", "The character with a code point.", takes(integerType).gives(textType, func(c *call) error {
		code := c.int(0)
		if code < 1 || code > unicode.MaxRune || !utf8.ValidRune(rune(code)) {
			return fmt.Errorf("%d is not the code of a character", code)
		}
		return c.returnBuilt(utf8.AppendRune(c.buffer(), rune(code)))
	})),
}

func byteLength(c *call) error { return c.returnInt(int64(len(c.bytes(0)))) }

func runeCount(text []byte) int64 { return int64(utf8.RuneCount(text)) }

// skipRunes returns the offset that follows count characters, within the text.
func skipRunes(text []byte, count int64) int {
	at := 0
	for ; count > 0 && at < len(text); count-- {
		_, size := utf8.DecodeRune(text[at:])
		at += size
	}
	return at
}

func changeCase(change func(r, previous rune) rune) overload {
	return takes(textType).gives(textType, func(c *call) error {
		out, previous := c.buffer(), ' '
		for _, r := range string(c.bytes(0)) {
			out = utf8.AppendRune(out, change(r, previous))
			previous = r
		}
		return c.returnBuilt(out)
	})
}

func substring(c *call) error {
	text, start := c.bytes(0), c.int(1)
	text = text[skipRunes(text, max(start, 1)-1):]
	if len(c.args) == 2 {
		return c.returnBytes(text)
	}

	count := c.int(2)
	if count < 0 {
		return errors.New("a substring cannot have a negative length")
	}
	if start < 1 {
		count = max(count+start, 1) - 1
	}

	return c.returnBytes(text[:skipRunes(text, count)])
}

func positionOf(part, text int) overload {
	return takes(textType, textType).gives(integerType, func(c *call) error {
		at := bytes.Index(c.bytes(text), c.bytes(part))
		if at < 0 {
			return c.returnInt(0)
		}
		return c.returnInt(runeCount(c.bytes(text)[:at]) + 1)
	})
}

func replace(c *call) error {
	text := c.bytes(0)
	from := c.bytes(1)
	out := c.buffer()
	for len(from) > 0 && len(out) <= maxValueBytes {
		before, after, found := bytes.Cut(text, from)
		if !found {
			break
		}
		out = append(append(out, before...), c.bytes(2)...)
		text = after
	}
	return c.returnBuilt(append(out, text...))
}

func splitPart(c *call) error {
	text := c.bytes(0)
	delimiter := c.bytes(1)
	n := c.int(2)
	switch {
	case n == 0:
		return errors.New("split_part counts pieces from 1, or from -1 at the end")
	case len(delimiter) == 0 && (n == 1 || n == -1):
		return c.returnBytes(text)
	case len(delimiter) == 0:
		return c.returnBytes(nil)
	case n < 0:
		n += int64(bytes.Count(text, delimiter)) + 2
	}

	for ; n > 0 && len(text) > 0; n-- {
		var piece []byte
		piece, text, _ = bytes.Cut(text, delimiter)
		if n == 1 {
			return c.returnBytes(piece)
		}
	}

	return c.returnBytes(nil)
}

func padded(atStart bool) overload {
	return takes(textType, integerType, textType).lastOptional().gives(textType, func(c *call) error {
		text := c.bytes(0)
		length := max(c.int(1), 0)
		fill := c.bytesOr(2, space)
		if length > maxValueBytes {
			return errValueTooLong
		}

		text = text[:skipRunes(text, length)]
		out := c.buffer()
		if !atStart {
			out = append(out, text...)
		}

		if missing, each := length-runeCount(text), runeCount(fill); each > 0 {
			var err error
			out, err = c.appendRepeated(out, fill, missing/each)
			if err != nil {
				return err
			}
			out = append(out, fill[:skipRunes(fill, missing%each)]...)
		}

		if atStart {
			out = append(out, text...)
		}

		return c.returnBuilt(out)
	})
}

func repeat(c *call) error {
	out, err := c.appendRepeated(c.buffer(), c.bytes(0), c.int(1))
	if err != nil {
		return err
	}
	return c.returnBuilt(out)
}

// appendRepeated refuses before it builds, so that an absurd count costs nothing.
func (c *call) appendRepeated(out, text []byte, count int64) ([]byte, error) {
	switch {
	case len(text) == 0 || count <= 0:
		return out, nil
	case count > int64(maxValueBytes/len(text)):
		return nil, errValueTooLong
	}
	start, end := len(out), len(out)+int(count)*len(text)
	for out = append(out, text...); len(out) < end; {
		out = append(out, out[start:min(len(out), start+end-len(out))]...)
	}
	return out, nil
}

func reverse(c *call) error {
	out := c.buffer()
	for text := c.bytes(0); len(text) > 0; {
		_, size := utf8.DecodeLastRune(text)
		out = append(out, text[len(text)-size:]...)
		text = text[:len(text)-size]
	}
	return c.returnBuilt(out)
}

func concat(c *call) error {
	out := c.buffer()
	for i := 0; i < len(c.args) && len(out) <= maxValueBytes; i++ {
		out = c.format(out, i)
	}
	return c.returnBuilt(out)
}

func concatWithSeparator(c *call) error {
	out, first := c.buffer(), true
	for i := 1; i < len(c.args) && len(out) <= maxValueBytes; i++ {
		if c.null(i) {
			continue
		}
		if !first {
			out = c.format(out, 0)
		}
		out = c.format(out, i)
		first = false
	}
	return c.returnBuilt(out)
}

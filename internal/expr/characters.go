package expr

import (
	"bytes"
	"unicode/utf8"
)

// This file has the functions that take a set of characters. Each looks one up in constant time, however many there are.

// translation is what translate makes of each character.
type translation struct {
	from, to []byte // that it was built from
	ascii    [utf8.RuneSelf]rune
	others   map[rune]rune
}

// In a translation, these stand for a character that stays, and for one that is dropped.
const untranslated, dropped rune = -1, -2

func (t *translation) build(from, to []byte) {
	t.from = append(t.from[:0], from...)
	t.to = append(t.to[:0], to...)
	t.others = map[rune]rune{}
	for i := range t.ascii {
		t.ascii[i] = untranslated
	}

	for _, r := range string(from) {
		replacement, size := utf8.DecodeRune(to)
		if size == 0 {
			replacement = dropped
		}
		to = to[size:]
		switch {
		case t.of(r) != untranslated: // its first place counts
		case r < utf8.RuneSelf:
			t.ascii[r] = replacement
		default:
			t.others[r] = replacement
		}
	}
}

func (t *translation) of(r rune) rune {
	if r < utf8.RuneSelf {
		return t.ascii[r]
	}
	if replacement, listed := t.others[r]; listed {
		return replacement
	}
	return untranslated
}

func translated(args []*term) (*term, error) {
	var table translation
	table.build(nil, nil)
	return strict(textType, func(c *call) error {
		if from, to := c.bytes(1), c.bytes(2); !bytes.Equal(from, table.from) || !bytes.Equal(to, table.to) {
			table.build(from, to)
		}
		if err := c.meter.spend(len(c.bytes(0)) + len(table.from)); err != nil {
			return err
		}

		out := c.buffer()
		for _, r := range string(c.bytes(0)) {
			switch replacement := table.of(r); replacement {
			case dropped:
			case untranslated:
				out = utf8.AppendRune(out, r)
			default:
				out = utf8.AppendRune(out, replacement)
			}
		}

		return c.returnBuilt(out)
	}, args...), nil
}

// cutset is the characters that a trim drops.
type cutset struct {
	characters string
	has        func(rune) bool // nil if there are few enough to search
}

func parseCutset(characters string) (cutset, error) {
	const few = 64
	if len(characters) <= few {
		return cutset{characters: characters}, nil
	}
	set := map[rune]bool{}
	for _, r := range characters {
		set[r] = true
	}
	return cutset{has: func(r rune) bool { return set[r] }}, nil
}

func trimmed(trim func(text []byte, characters string) []byte, trimFunc func(text []byte, drops func(rune) bool) []byte) overload {
	return takes(textType, textType).lastOptional().builds(withParsedArg(textType, 1, parseCutset, func(c *call, set cutset) error {
		switch {
		case len(c.args) == 1:
			return c.returnBytes(trim(c.bytes(0), " "))
		case set.has == nil:
			return c.returnBytes(trim(c.bytes(0), set.characters))
		}
		if err := c.meter.spend(len(c.bytes(0))); err != nil {
			return err
		}
		return c.returnBytes(trimFunc(c.bytes(0), set.has))
	}))
}

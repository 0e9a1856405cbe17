package postgres

import (
	"bytes"
	"regexp"
	"strconv"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// This file has the checks of the types that travel as text, and that the server changes silently.

// checksByName goes by a type's name, since an extension's has no fixed oid.
var checksByName = map[string]connectors.Check{
	"point": checkCoordinates, "line": checkCoordinates, "lseg": checkCoordinates, "box": checkCoordinates,
	"path": checkCoordinates, "polygon": checkCoordinates, "circle": checkCoordinates,
	"xid": checkIdentifier(32), "cid": checkIdentifier(32), "xid8": checkIdentifier(64),
	"tsvector": checkPositions, "hstore": checkPairs,
}

var coordinate = regexp.MustCompile(`[-+]?[\d.]+(?:[eE][-+]?\d+)?`)

func checkCoordinates(values *record.Column, row int) error {
	for _, text := range coordinate.FindAll(values.Bytes(row), -1) {
		if _, err := record.ParseValue(string(text), record.Type{Kind: record.Float}); errcode.WouldRound.Is(err) {
			return errcode.WouldRound.Errorf("has the coordinate %.40s, with more digits than a float keeps", text)
		}
	}
	return nil
}

func checkIdentifier(bits int) connectors.Check {
	return func(values *record.Column, row int) error {
		text := string(bytes.TrimSpace(values.Bytes(row)))
		if n, err := strconv.ParseUint(text, 10, bits); err != nil || strconv.FormatUint(n, 10) != text {
			return errcode.InvalidInteger.Errorf("is not a whole number of %d bits, with no sign or leading zero", bits)
		}
		return nil
	}
}

var (
	lexeme   = regexp.MustCompile(`(?s)(?:'(?:[^'\\]|''|\\.)*'|(?:[^\s:\\]|\\.)+)(?::(\S*))?`)
	position = regexp.MustCompile(`\d+`)
)

func checkPositions(values *record.Column, row int) error {
	const lastPosition, mostPositions = 16383, 256
	for _, parts := range lexeme.FindAllSubmatch(values.Bytes(row), -1) {
		for i, text := range position.FindAll(parts[1], -1) {
			if n, err := strconv.Atoi(string(text)); err != nil || n > lastPosition || i >= mostPositions {
				return errcode.OutOfRange.Errorf(
					"has a position above %d, or more than %d for one word, which a tsvector would not keep", lastPosition, mostPositions)
			}
		}
	}
	return nil
}

var (
	pair    = regexp.MustCompile(`(?s)(?:"((?:[^"\\]|\\.)*)"|((?:[^\s=",\\]|\\.)+))\s*=>\s*(?:"(?:[^"\\]|\\.)*"|(?:[^\s,\\]|\\.)+)`)
	escaped = regexp.MustCompile(`(?s)\\(.)`)
)

func checkPairs(values *record.Column, row int) error {
	seen := map[string]bool{}
	for _, parts := range pair.FindAllStringSubmatch(string(values.Bytes(row)), -1) {
		key := escaped.ReplaceAllString(parts[1]+parts[2], "$1")
		if seen[key] {
			return errcode.InvalidValue.Errorf("has the key %.60q twice, and hstore would drop one", key)
		}
		seen[key] = true
	}
	return nil
}

var octalByte = regexp.MustCompile(`^\\[0-3][0-7][0-7]$`)

// checkOneByte is for "char". From version 15, the server writes and reads a byte beyond ASCII in octal.
func (t *valueType) checkOneByte(values *record.Column, row int) error {
	if text := values.Bytes(row); len(text) > 1 && (!t.readsOctalBytes || !octalByte.Match(text)) {
		return errcode.TooLong.Errorf("takes %d bytes, and the column holds 1", len(text))
	}
	return nil
}

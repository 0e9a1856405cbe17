package fakeoracle

import (
	"cmp"
	"encoding/hex"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
)

type kind uint8

const (
	nullKind kind = iota
	textKind
	rawKind
	numberKind
	floatKind
	momentKind
	truthKind // of a condition; UNKNOWN is NULL
)

type value struct {
	kind     kind
	isLOB    bool
	national bool // the text has not passed through the database's character set
	truth    bool
	offset   int32  // of a moment, in seconds
	text     string // also a number's digits, and raw bytes
	float    float64
	micros   int64
}

// text has no empty value, as Oracle has none.
func text(s string) value     { return value{kind: textKind, text: s}.onlyIf(s != "") }
func raw(s string) value      { return value{kind: rawKind, text: s}.onlyIf(s != "") }
func integer(n int) value     { return value{kind: numberKind, text: strconv.Itoa(n)} }
func float(f float64) value   { return value{kind: floatKind, float: f} }
func truth(holds bool) value  { return value{kind: truthKind, truth: holds} }
func (v value) isNull() bool  { return v.kind == nullKind }
func (v value) isFalse() bool { return v.kind == truthKind && !v.truth }

func moment(t time.Time) value {
	_, offset := t.Zone()
	return value{kind: momentKind, micros: t.UnixMicro(), offset: int32(offset)}
}

func (v value) onlyIf(present bool) value {
	if !present {
		return value{}
	}
	return v
}

func (v value) String() string {
	switch v.kind {
	case floatKind:
		return strconv.FormatFloat(v.float, 'g', -1, 64)
	case momentKind:
		return time.UnixMicro(v.micros).UTC().Format("2006-01-02 15:04:05.999999")
	case rawKind:
		return strings.ToUpper(hex.EncodeToString([]byte(v.text)))
	}
	return v.text
}

func (v value) decimal() *apd.Decimal {
	d, _, err := apd.NewFromString(v.String())
	if err != nil || d.Form != apd.Finite {
		raise(1722, "invalid number")
	}
	return d
}

func (v value) asMoment() value {
	if v.kind == momentKind {
		return v
	}
	for _, layout := range []string{time.DateOnly, time.DateTime, time.DateTime + " -07:00"} {
		if t, err := time.Parse(layout, v.text); err == nil {
			return moment(t)
		}
	}
	raise(1861, "literal does not match format string")
	return v
}

// compare orders two values, with NULL last.
func compare(a, b value) int {
	switch either := max(a.kind, b.kind); {
	case a.isNull() || b.isNull():
		return cmp.Compare(min(b.kind, 1), min(a.kind, 1))
	case a.isLOB || b.isLOB:
		raise(932, "inconsistent datatypes: expected - got LOB")
	case either == momentKind:
		return cmp.Compare(a.asMoment().micros, b.asMoment().micros)
	case a.kind == floatKind && b.kind == floatKind:
		return cmp.Compare(a.float, b.float)
	case either >= numberKind:
		return a.decimal().Cmp(b.decimal())
	}

	return strings.Compare(a.text, b.text)
}

func keyOf(values []value) string {
	var key strings.Builder
	for _, v := range values {
		key.WriteString(strconv.Quote(v.String()))
	}
	return key.String()
}

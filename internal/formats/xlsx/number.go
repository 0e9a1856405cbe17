package xlsx

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"stevedore/internal/formats"
)

// A workbook stores dates and times as numbers, which only a cell's number format tells apart.

type style struct {
	date, clock, elapsed bool
	// masks has the forms in which a format such as 00000 or 000-00-0000 shows a code, the shortest first.
	masks []string
}

func builtInStyle(id int) style {
	switch {
	case id == 22, id == 77:
		return style{date: true, clock: true}
	case id == 46, id == 79:
		return style{elapsed: true}
	case id >= 18 && id <= 21, id == 32, id == 33, id == 45, id == 47, id == 75, id == 76, id == 78, id == 80:
		return style{clock: true}
	}
	return style{date: id >= 14 && id <= 17 || id >= 27 && id <= 36 || id >= 50 && id <= 58 || id >= 71 && id <= 81}
}

var (
	elapsedCode = regexp.MustCompile(`\[(h+|m+|s+)\]`)
	decoration  = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|am/pm|a/p|general`)
	subseconds  = regexp.MustCompile(`s[.,]0+`)
)

var (
	maskQuoting = regexp.MustCompile(`\[[<>=][^\]]*\]|[\\"]`)
	maskCode    = regexp.MustCompile(`^0+([- /]?0+)+$`)
)

// masksOf returns nothing unless each section of a format is only zeros, and marks between them.
func masksOf(code string) []string {
	masks := strings.Split(maskQuoting.ReplaceAllString(code, ""), ";")
	if slices.ContainsFunc(masks, func(mask string) bool { return !maskCode.MatchString(mask) }) {
		return nil
	}
	slices.SortFunc(masks, func(a, b string) int { return len(a) - len(b) })
	return masks
}

// appendMasked writes a code in the first mask that has room for its digits, or with none if it is too long for all.
func appendMasked(out []byte, value int64, masks []string) []byte {
	for _, mask := range masks {
		places := strings.Count(mask, "0")
		digits := fmt.Sprintf("%0*d", places, value)
		if len(digits) > places {
			continue
		}
		for _, b := range []byte(mask) {
			if b == '0' {
				b, digits = digits[0], digits[1:]
			}
			out = append(out, b)
		}
		return out
	}

	return strconv.AppendInt(out, value, 10)
}

func styleOf(code string) style {
	if masks := masksOf(code); masks != nil {
		return style{masks: masks}
	}
	code = strings.ToLower(code)
	bare, _, _ := strings.Cut(subseconds.ReplaceAllString(decoration.ReplaceAllString(code, ""), "s"), ";")
	if strings.ContainsAny(bare, "0#?") {
		return style{}
	}
	clock := strings.ContainsAny(bare, "hs")
	date := strings.ContainsAny(bare, "yd") || !clock && strings.Contains(bare, "m")
	return style{elapsed: elapsedCode.MatchString(code), clock: clock, date: date}
}

func (b *workbook) readStyles(part string) error {
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var sheet struct {
		Custom []format `xml:"numFmts>numFmt"`
		Cells  []format `xml:"cellXfs>xf"`
	}
	err := b.decode(part, &sheet)
	custom := map[int]style{}
	for _, f := range sheet.Custom {
		custom[f.ID] = styleOf(f.Code)
	}

	for _, f := range sheet.Cells {
		s, isCustom := custom[f.ID]
		if !isCustom {
			s = builtInStyle(f.ID)
		}
		b.styles = append(b.styles, s)
	}

	return err
}

const (
	millisPerDay = 86_400_000
	// Excel counts 29 February 1900, which never was, as day 60.
	falseLeapDay = 60
)

var (
	epoch1900 = time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	epoch1904 = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)

	errNoSuchDate = errors.New("is formatted as a date, but its number stands for none")
)

// appendNumber adds the text of a stored number: the shortest that gives the same float, or the date or time that it stands for.
func (b *workbook) appendNumber(out, stored []byte, s style) ([]byte, formats.Form, error) {
	value, err := strconv.ParseFloat(string(stored), 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return out, formats.Broken, errors.New("is stored as a number, but is none")
	}

	switch size := math.Abs(value); {
	case s.elapsed && size < 1e6:
		return appendElapsed(out, value), formats.Written, nil
	case s.date || s.clock:
		out, err = b.appendDateTime(out, value, s)
		return out, formats.DateTime, err
	case s.masks != nil && value >= 0 && value == math.Trunc(value) && value < 1e15:
		return appendMasked(out, int64(value), s.masks), formats.Written, nil
	case size >= 1e15 && stored[0] != '0' && len(bytes.Trim(stored, "-0123456789")) == 0:
		// Other programs store more digits than a float has.
		return append(out, stored...), formats.Number, nil
	case size != 0 && (size < 1e-15 || size >= 1e21):
		return strconv.AppendFloat(out, value, 'e', -1, 64), formats.Number, nil
	}

	return strconv.AppendFloat(out, value, 'f', -1, 64), formats.Number, nil
}

func appendElapsed(out []byte, days float64) []byte {
	if days < 0 {
		out = append(out, '-')
	}
	millis := int64(math.Round(math.Abs(days) * millisPerDay))
	return time.UnixMilli(millis).UTC().AppendFormat(fmt.Appendf(out, "%02d", millis/3_600_000), ":04:05.999")
}

func (b *workbook) appendDateTime(out []byte, serial float64, s style) ([]byte, error) {
	instant, ok := TimeOfSerial(serial, b.is1904)
	millis := math.Round(serial * millisPerDay)
	switch {
	case millis >= 0 && millis < millisPerDay && (!s.date || millis > 0 && !b.is1904):
		return time.UnixMilli(int64(millis)).UTC().AppendFormat(out, "15:04:05.999"), nil
	case !ok:
		return out, errNoSuchDate
	case s.clock || math.Mod(millis, millisPerDay) != 0: // a format may hide the time, but it is there
		return instant.AppendFormat(out, "2006-01-02 15:04:05.999"), nil
	}
	return instant.AppendFormat(out, time.DateOnly), nil
}

// TimeOfSerial returns the wall clock that a serial number stands for, to the millisecond, which is all that Excel keeps.
func TimeOfSerial(serial float64, is1904 bool) (instant time.Time, ok bool) {
	const pastYear9999 = 3e6
	if !(serial >= 0 && serial < pastYear9999) {
		return instant, false
	}

	millis := int64(math.Round(serial * millisPerDay))
	epoch := epoch1900
	switch day := millis / millisPerDay; {
	case is1904:
		epoch = epoch1904
	case day == 0, day == falseLeapDay:
		return instant, false
	case day < falseLeapDay:
		millis += millisPerDay
	}

	instant = time.UnixMilli(epoch.UnixMilli() + millis).UTC()
	return instant, instant.Year() <= 9999
}

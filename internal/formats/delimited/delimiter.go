package delimited

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"stevedore/connectors/errcode"
)

// This file finds the delimiter, by how evenly each candidate splits a sample.

const candidates = ",;\t|"

var delimiterNames = map[byte]string{',': "comma", ';': "semicolon", '\t': "tab", '|': "pipe"}

// usage is how one candidate occurs outside quotes.
type usage struct {
	delimiter byte
	counts    []int // in each record
	// Of its occurrences, how many stand between two digits, and how many before a space.
	total, inNumbers, beforeSpace int
}

// countUsages splits the sample once for all candidates. A quote opens a field after any of them, so none is counted
// inside another's quoted field.
func countUsages(sample []byte, dialect Dialect) []usage {
	usages := make([]usage, len(candidates))
	for i := range usages {
		usages[i].delimiter = candidates[i]
	}

	var counts [len(candidates)]int
	start, atField := 0, true
	endRecord := func(end int) {
		if len(bytes.Trim(sample[start:end], candidates+" \r")) > 0 {
			for i := range usages {
				usages[i].counts = append(usages[i].counts, counts[i])
			}
		}
		clear(counts[:])
		start = end + 1
		atField = true
	}
	for at := 0; at < len(sample); at++ {
		switch b := sample[at]; {
		case b == '\n', b == '\r' && dialect.CREndsLine:
			endRecord(at)
		case isCandidate[b]:
			i := strings.IndexByte(candidates, b)
			counts[i]++
			atField = true
			usages[i].note(sample, at)
		case b == dialect.Quote && b != 0 && atField:
			at = closingQuote(sample, at, dialect)
			atField = false
		case b == dialect.Escape && b != 0 && b != dialect.Quote:
			at++
			atField = false
		case b != ' ':
			atField = false
		}
	}

	if start < len(sample) {
		endRecord(len(sample))
	}

	return usages
}

var isCandidate = [256]bool{',': true, ';': true, '\t': true, '|': true}

func (u *usage) note(sample []byte, at int) {
	isDigit := func(at int) bool { return at >= 0 && at < len(sample) && sample[at]-'0' <= 9 }
	u.total++
	if isDigit(at-1) && isDigit(at+1) {
		u.inNumbers++
	} else if at+1 < len(sample) && sample[at+1] == ' ' {
		u.beforeSpace++
	}
}

// closingQuote returns where a quoted field ends, or the opening quote itself if that is a stray one.
func closingQuote(sample []byte, opening int, dialect Dialect) int {
	for at := opening + 1; at < len(sample); at++ {
		switch b := sample[at]; {
		case b != dialect.Quote:
			if b == dialect.Escape && b != 0 {
				at++
			}
		case at+1 < len(sample) && sample[at+1] == b:
			at++
		default:
			rest := bytes.TrimLeft(sample[at+1:], " ")
			if len(rest) == 0 || isCandidate[rest[0]] || rest[0] == '\n' || rest[0] == '\r' {
				return at
			}
			return opening
		}
	}

	return opening
}

// candidateFit is how well one candidate splits the records.
type candidateFit struct {
	usage
	fields, agree int // the commonest number of fields above one, and the records that have it
	split, run    int // the records that it splits at all, and the most in a row that agree
}

func newCandidateFit(u usage) candidateFit {
	t, records := candidateFit{usage: u}, map[int]int{}
	for _, count := range u.counts {
		if count == 0 {
			continue
		}
		t.split++
		records[count]++
		if records[count] > t.agree || records[count] == t.agree && count+1 > t.fields {
			t.fields = count + 1
			t.agree = records[count]
		}
	}

	run := 0
	for _, count := range u.counts {
		run++
		if count == 0 || count+1 != t.fields {
			run = 0
		}
		t.run = max(t.run, run)
	}

	return t
}

func (t candidateFit) splitsFirst() bool { return len(t.counts) > 0 && t.counts[0] > 0 }

// fitsFirst tells whether the first record has as many fields as most.
func (t candidateFit) fitsFirst() bool { return t.splitsFirst() && t.counts[0]+1 == t.fields }

// isPossible tells a delimiter from a character that a few values hold.
func (t candidateFit) isPossible(needsFirst bool) bool {
	if t.splitsFirst() {
		return t.split > 1 || len(t.counts) <= 2
	}
	return !needsFirst && (t.run > 1 && t.run*4 >= len(t.counts) || t.agree*2 > len(t.counts))
}

// score puts consistency first. A delimiter that fits the first line needs no title to explain that, and so wins a tie.
func (t candidateFit) score() int {
	if t.fitsFirst() {
		return 2*max(t.agree, t.split*3/4) + 1
	}
	if t.splitsFirst() {
		return 2 * max(t.agree, t.split*3/4)
	}
	return 2 * t.agree
}

// findDelimiter returns nothing for a file of one column. With startsAtHeader, the first record is known not to be a title.
func findDelimiter(sample []byte, dialect Dialect, suggested string, startsAtHeader bool) (string, error) {
	var fits []candidateFit
	for _, u := range countUsages(sample, dialect) {
		t := newCandidateFit(u)
		isSuggested := string(u.delimiter) == suggested
		switch {
		case !t.isPossible(startsAtHeader || suggested != "" && !isSuggested):
		case isSuggested:
			return suggested, nil
		default:
			fits = append(fits, t)
		}
	}

	slices.SortStableFunc(fits, func(a, b candidateFit) int { return cmp.Compare(b.score(), a.score()) })
	switch {
	case len(fits) == 0:
		return "", nil
	case len(fits) == 1 || !fits[0].tiesWith(fits[1]):
		return string(fits[0].delimiter), nil
	}

	return breakTie(fits[0], fits[1])
}

// tiesWith is also true if this is a comma that may be a decimal mark, and the other fits every line but the first.
func (t candidateFit) tiesWith(other candidateFit) bool {
	return other.score() == t.score() || other.agree >= t.agree && t.agree < len(t.counts) && t.mayBeInValues()
}

// mayBeInValues tells whether these are commas that could all be those of numbers or of sentences.
func (t candidateFit) mayBeInValues() bool {
	return t.delimiter == ',' && t.inNumbers+t.beforeSpace >= t.total-t.counts[0]
}

// breakTie takes the comma of a valid RFC 4180 file, unless tabs split it too, or every comma could belong to a value.
func breakTie(first, second candidateFit) (string, error) {
	isStandard := first.delimiter == ',' && first.agree == len(first.counts)
	switch {
	case isStandard && second.delimiter != '\t' && !first.mayBeInValues():
		return ",", nil
	case isStandard || first.agree != second.agree:
	case second.fields > first.fields:
		return string(second.delimiter), nil
	case first.fields > second.fields && !first.mayBeInValues():
		return string(first.delimiter), nil
	}

	answer := func(t candidateFit) errcode.Answer {
		name := delimiterNames[t.delimiter]
		return errcode.PropertyAnswer("Split at each "+name, "delimiter", name)
	}
	err := errcode.FileLayout.Errorf("both %q and %q split its lines evenly; set delimiter",
		string(first.delimiter), string(second.delimiter))
	return "", errcode.WithAnswers(err, answer(first), answer(second))
}

package staging

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"stevedore/internal/incremental/ledger"
	"stevedore/internal/script"
	"stevedore/internal/spill/keyset"
)

// fileOrder says which of two files is the newer.
type fileOrder struct {
	by          string // the property file_order
	whenChanged string
	strategy    string
}

func (l *load) fileOrder() fileOrder {
	return fileOrder{by: l.FileOrder, whenChanged: l.WhenChanged, strategy: l.schema.Strategy}
}

func (o fileOrder) goesByTime() bool { return o.by == auto && o.strategy == script.FileTimestamp }

func sinceOf(entry ledger.Entry) time.Time {
	if entry.KeysSince.IsZero() {
		return entry.Modified
	}
	return entry.KeysSince
}

var digits = regexp.MustCompile(`\d+`)

// paddedName sorts as a person would: 9 comes before 10.
func paddedName(name string) string {
	return digits.ReplaceAllStringFunc(name, func(number string) string { return strings.Repeat("0", max(0, 24-len(number))) + number })
}

// sortForLoading puts the files in the order in which the last one rightly wins a key.
func (o fileOrder) sortForLoading(deliveries []*delivery) {
	slices.SortFunc(deliveries, func(a, b *delivery) int {
		order := cmp.Or(cmp.Compare(a.sortKey, b.sortKey), cmp.Compare(a.Name, b.Name))
		switch {
		case o.by == byArrival && a.replacesEntry != b.replacesEntry:
			return cmp.Compare(b.Number, a.Number) // a new file has none yet
		case o.by == byArrival:
			return cmp.Or(cmp.Compare(a.Number, b.Number), a.Modified.Compare(b.Modified), order)
		case o.goesByTime():
			return cmp.Or(a.loadTime().Compare(b.loadTime()), order)
		}
		return order
	})
}

// loadTime lets files that are all overwritten each night go by their present times.
func (d *delivery) loadTime() time.Time {
	if d.mayBeNew {
		return d.Modified
	}
	return d.since
}

// How an entry compares with a delivery, as a rank in the index of keys.
const (
	older       keyset.Rank = iota
	newerByName             // though the names may say nothing of their ages
	newerUnlessRedelivered
	newer
)

// rankOf tells whether a loaded file's rows are newer than a delivery's.
func (o fileOrder) rankOf(entry keptEntry, d *delivery) keyset.Rank {
	cameLater := d.replacesEntry && entry.Number > d.Number
	sortsLater := entry.sortKey > d.sortKey
	var isNewer bool
	switch {
	case d.replacesEntry && !d.wasLoaded && o.whenChanged == add && o.by != byName:
	case o.by == byArrival:
		isNewer = cameLater
	case o.goesByTime():
		isNewer = sinceOf(entry.Entry).After(d.since) || sinceOf(entry.Entry).Equal(d.since) && sortsLater
	case !cameLater && !sortsLater:
	case o.by == byName || namesTellAge(entry.Name, d.Name):
		isNewer = sortsLater
	case d.replacesEntry:
		isNewer = cameLater
	case sortsLater:
		return newerByName
	}

	if isNewer && d.mayBeNew {
		return newerUnlessRedelivered
	}
	if isNewer {
		return newer
	}

	return older
}

var (
	yearLast    = regexp.MustCompile(`(^|\D)([0-3]?\d[-_.][0-3]?\d[-_.]|[01]?\d[-_.]|[0-3]\d[0-3]\d)20\d\d($|\D)`)
	yearFirst   = regexp.MustCompile(`(?:^|\D)(20\d\d)(?:\D{0,8}\d|\d\d)`)
	shortDate   = regexp.MustCompile(`^(?:(?:0[1-9]|[12]\d|3[01])(?:0[1-9]|1[0-2])|(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01]))\d\d$`)
	monthAndDay = regexp.MustCompile(`^\D*(0[1-9]|1[0-2])[-_.]?[0-3]\d\D*$`)
	wholeDate   = regexp.MustCompile(`(^|\D)(20\d{6}|\d{4}20\d\d($|\D)|\d+[-_./]\d\d?[-_./]\d+)`)
)

// isUsedOnce tells a name with a date from one such as store1001.csv, which may come again each night.
func isUsedOnce(name string) bool { return wholeDate.MatchString(name) }

// namesTellAge is true of two names that differ only in numbers, if the first of those that differs grows with time.
func namesTellAge(a, b string) bool {
	if digits.ReplaceAllString(a, "0") != digits.ReplaceAllString(b, "0") {
		return false
	}

	first := digits.FindAllString(a, -1)
	second := digits.FindAllString(b, -1)
	var differing []int
	for i := range first {
		if paddedName(first[i]) != paddedName(second[i]) {
			differing = append(differing, i)
		}
	}

	if differing == nil {
		return true
	}

	at := differing[0]
	if year := yearFirst.FindStringSubmatchIndex(a); year != nil && !yearLast.MatchString(a[:year[3]]+" ") {
		return year[2] <= digits.FindAllStringIndex(a, -1)[at][0] // or the number before the date is that of a shop or a sender
	}

	if months := [][]string{monthAndDay.FindStringSubmatch(a), monthAndDay.FindStringSubmatch(b)}; months[0] != nil && months[1] != nil {
		// With no year, January may come after December.
		return min(months[0][1], months[1][1]) > "03" || max(months[0][1], months[1][1]) < "10"
	}

	return len(differing) == 1 && !yearLast.MatchString(a) && isSerial(first[at], second[at])
}

// isSerial is false of two numbers that may be dates such as 300126, or the end and the start of a cycle such as the weeks.
func isSerial(a, b string) bool {
	if shortDate.MatchString(a) && shortDate.MatchString(b) {
		return a[2:] == b[2:] || a[:4] == b[:4] // then every reading has one order
	}
	const daysInWeek, daysInYear = 7, 366
	x, _ := strconv.Atoi(a) // one too long for that is the greatest integer
	y, _ := strconv.Atoi(b)
	low, high := min(x, y), max(x, y)
	mayHaveWrapped := high <= daysInYear || len(a) == len(b) && strings.HasPrefix(max(a, b), "9")
	return high < daysInWeek || low > high/4 || !mayHaveWrapped
}

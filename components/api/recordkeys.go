package api

import (
	"hash/maphash"
	"regexp"
	"slices"
	"strings"
)

// recordKeys finds the records of a listing that have the key of an earlier one.
type recordKeys struct {
	seed maphash.Seed
	// names are those of the key, in a loose spelling. If the user gave none, they are the usual ones.
	names  []string
	isPart map[string]bool // a cache, by the names as the records spell them

	pages map[uint64]int64 // on which each key last came, by its digest
	// isNotUnique says that one page has had a key twice, so that a repeat shows nothing.
	isNotUnique bool
}

func newRecordKeys(o *options) *recordKeys {
	k := &recordKeys{seed: maphash.MakeSeed(), isPart: map[string]bool{}, pages: map[uint64]int64{}}
	for _, name := range o.Key {
		if at := slices.IndexFunc(o.Rename, func(pair renaming) bool { return pair.To == name }); at >= 0 {
			name = o.Rename[at].From
		}
		k.names = append(k.names, looseName(name))
	}

	if len(o.Key) == 0 {
		k.names = []string{"id", "uuid", "guid"}
	}
	return k
}

var notInName = regexp.MustCompile(`[^\pL\pN]`)

// looseName is the same for a key and for the column that tidy_names makes of it.
func looseName(name string) string {
	return strings.ToLower(notInName.ReplaceAllString(name, ""))
}

// of returns a digest of a record's key, if it has one.
func (k *recordKeys) of(p *page, raw []byte) (digest uint64, hasKey bool) {
	const mostCached = 10_000
	p.eachValue(raw, func(name, text []byte) {
		isPart, isCached := k.isPart[string(name)]
		if !isCached {
			isPart = slices.Contains(k.names, looseName(string(name)))
		}
		if !isCached && len(k.isPart) < mostCached {
			k.isPart[string(name)] = isPart
		}

		if isPart && len(text) > 0 {
			// A sum does not depend on the order of the members.
			digest += maphash.Comparable(k.seed, [2]string{string(name), string(text)})
			hasKey = true
		}
	})
	return digest, hasKey
}

// add tells whether an earlier page has had the key.
func (k *recordKeys) add(digest uint64, page int64) (isRepeat bool) {
	const mostRemembered = 500_000
	earlier := k.pages[digest]
	if earlier > 0 || len(k.pages) < mostRemembered {
		k.pages[digest] = page
	}

	k.isNotUnique = k.isNotUnique || earlier == page
	return earlier > 0 && earlier < page
}

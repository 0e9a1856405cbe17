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

	all    digestSet
	onPage map[uint64]bool
	page   int64
	// isNotUnique says that one page has had a key twice, so that a repeat shows nothing.
	isNotUnique bool
}

func newRecordKeys(o *options) *recordKeys {
	k := &recordKeys{seed: maphash.MakeSeed(), isPart: map[string]bool{}, onPage: map[uint64]bool{}}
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
	const mostRemembered, mostOfOnePage = 500_000, 100_000
	if page != k.page {
		k.page = page
		clear(k.onPage)
	}
	if k.onPage[digest] {
		k.isNotUnique = true
		return false
	}

	if len(k.onPage) < mostOfOnePage {
		k.onPage[digest] = true
	}
	if k.all.has(digest) {
		return page > 1
	}
	if k.all.count < mostRemembered {
		k.all.add(digest)
	}
	return false
}

// digestSet keeps sorted lists, which take a quarter of the memory of a map.
type digestSet struct {
	lists map[uint64][]uint64 // by the digests' first bits
	count int
}

const listShift = 64 - 12

func (s *digestSet) has(digest uint64) bool {
	_, found := slices.BinarySearch(s.lists[digest>>listShift], digest)
	return found
}

func (s *digestSet) add(digest uint64) {
	if s.lists == nil {
		s.lists = map[uint64][]uint64{}
	}
	list := s.lists[digest>>listShift]
	at, _ := slices.BinarySearch(list, digest)
	s.lists[digest>>listShift] = slices.Insert(list, at, digest)
	s.count++
}

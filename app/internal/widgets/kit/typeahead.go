package kit

import (
	"strings"
	"time"
)

// typeAheadPause is how long after a letter the next one starts a new search.
const typeAheadPause = time.Second

// typeAhead finds a menu's item by the letters that are typed in quick succession.
type typeAhead struct {
	letters string
	last    time.Time
}

// find adds a letter, and returns the item to go to, or -1. An item that starts with the letters wins over one that only
// holds them. The same letter again goes on to the next item that starts with it.
func (t *typeAhead) find(letter rune, now time.Time, items []MenuItem, current int) int {
	if now.Sub(t.last) > typeAheadPause {
		t.letters = ""
	}
	if t.letters == "" && letter == ' ' { // the key that opened the list
		return -1
	}

	typed := strings.ToLower(string(letter))
	t.last = now
	t.letters += typed

	search := func(matches func(label, letters string) bool, letters string, from int) int {
		for offset := range items {
			i := (from + offset) % len(items)
			if items[i].Action != nil && matches(strings.ToLower(items[i].Label), letters) {
				return i
			}
		}
		return -1
	}

	from := max(current, 0)
	if t.letters == typed {
		from = current + 1
	}
	if i := search(strings.HasPrefix, t.letters, from); i >= 0 {
		return i
	}
	if isRepeated := strings.Trim(t.letters, typed) == "" && t.letters != typed; isRepeated {
		return search(strings.HasPrefix, typed, current+1)
	}
	return search(strings.Contains, t.letters, from)
}

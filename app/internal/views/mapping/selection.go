package mapping

import (
	"maps"
	"slices"
)

// selection is which rows of a list are chosen, by their places in it.
type selection struct {
	count  int
	cursor int // the row that has the keyboard
	anchor int // where a range starts
	chosen map[int]bool
}

// places are those of the chosen rows, from the top.
func (s *selection) places() []int { return slices.Sorted(maps.Keys(s.chosen)) }

// reset is for a list with other rows. The cursor stays if its row is among the chosen, or if none is.
func (s *selection) reset(count int, chosen []int) {
	s.count = count
	s.chosen = map[int]bool{}
	for _, place := range chosen {
		s.chosen[place] = true
	}

	if len(chosen) > 0 && !s.chosen[s.cursor] {
		s.cursor = chosen[0]
	}
	s.moveCursor(s.cursor)
	s.anchor = s.cursor
}

func (s *selection) moveCursor(place int) { s.cursor = max(min(place, s.count-1), 0) }

func (s *selection) choose(place int) {
	s.moveCursor(place)
	s.anchor = s.cursor
	s.extendTo(s.cursor)
}

func (s *selection) extendTo(place int) {
	s.moveCursor(place)
	s.chooseRange(min(s.anchor, s.cursor), max(s.anchor, s.cursor))
}

func (s *selection) chooseAll() { s.chooseRange(0, s.count-1) }

func (s *selection) chooseRange(first, last int) {
	s.chosen = map[int]bool{}
	for place := first; place <= min(last, s.count-1); place++ {
		s.chosen[place] = true
	}
}

func (s *selection) toggle(place int) {
	s.moveCursor(place)
	s.anchor = s.cursor
	if s.chosen[s.cursor] {
		delete(s.chosen, s.cursor)
	} else if s.count > 0 {
		s.chosen[s.cursor] = true
	}
}

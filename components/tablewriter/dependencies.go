package tablewriter

import (
	"context"
	"encoding/binary"
	"slices"
)

// dependencies is a graph of rows, by their numbers from 0. It takes about 30 bytes a row.
type dependencies struct {
	starts  []int32 // where each row's parents begin, and where the last row's end
	parents []int32
}

// add must be called in the order of the rows.
func (d *dependencies) add(row, parent int32) {
	d.extendTo(row)
	d.parents = append(d.parents, parent)
}

func (d *dependencies) extendTo(row int32) {
	for len(d.starts) <= int(row) {
		d.starts = append(d.starts, int32(len(d.parents)))
	}
}

// loadRank is a row's rank in the order of loading, and whether it is in a cycle with the row of the rank before.
type loadRank uint32

func newLoadRank(rank int32, isJoined bool) loadRank {
	if isJoined {
		return loadRank(rank)<<1 | 1
	}
	return loadRank(rank) << 1
}

func (p loadRank) appendKey(out []byte) []byte { return binary.BigEndian.AppendUint32(out, uint32(p)) }

func isJoinedKey(key []byte) bool { return key[len(key)-1]&1 == 1 }

// order puts every row after its parents, and the rows of a cycle side by side. It is Tarjan's
// algorithm for strongly connected components, without recursion, since a chain may be millions long.
func (d *dependencies) order(ctx context.Context, rows int32) ([]loadRank, error) {
	d.extendTo(rows)
	s := search{dependencies: d, visit: make([]int32, rows), ranks: make([]loadRank, rows)}
	for row := range rows {
		if s.visit[row] == unvisited {
			s.from(row)
		}
		if row%65_536 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return s.ranks, nil
}

const unvisited, placed = 0, -1

type search struct {
	*dependencies
	visit []int32 // for a row that waits to be placed, its height in waiting, from 1
	ranks []loadRank

	waiting []int32
	path    []searchStep
	ranked  int32
}

type searchStep struct {
	row, nextParent int32
	lowest          int32 // the lowest height that it leads to
}

func (s *search) enter(row int32) {
	s.waiting = append(s.waiting, row)
	s.visit[row] = int32(len(s.waiting))
	s.path = append(s.path, searchStep{row: row, nextParent: s.starts[row], lowest: s.visit[row]})
}

func (s *search) from(root int32) {
	s.enter(root)
	for len(s.path) > 0 {
		step := &s.path[len(s.path)-1]
		if step.nextParent == s.starts[step.row+1] {
			s.leave(*step)
			continue
		}

		parent := s.parents[step.nextParent]
		step.nextParent++
		switch s.visit[parent] {
		case unvisited:
			s.enter(parent)
		case placed:
		default:
			step.lowest = min(step.lowest, s.visit[parent])
		}
	}
}

func (s *search) leave(step searchStep) {
	s.path = s.path[:len(s.path)-1]
	height := s.visit[step.row]
	if step.lowest < height {
		child := &s.path[len(s.path)-1]
		child.lowest = min(child.lowest, step.lowest)
		return
	}

	cycle := s.waiting[height-1:]
	s.waiting = s.waiting[:height-1]
	slices.Sort(cycle)
	for i, row := range cycle {
		s.visit[row] = placed
		s.ranks[row] = newLoadRank(s.ranked, i > 0)
		s.ranked++
	}
}

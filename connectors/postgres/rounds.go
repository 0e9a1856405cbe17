package postgres

import (
	"stevedore/connectors/record"
	"stevedore/internal/spill/keyset"
)

// One statement cannot change a row twice, so an upsert merges its rows in rounds: the first row of each
// key, then the second, and so on.
const (
	// exactRounds is how many rows of one key always reach the table.
	// Of any more, only the last does, if nothing could tell the difference.
	exactRounds = 4
	// mostRounds ends a chunk of rows, since each round reads them all.
	mostRounds = 32
	// superseded is the round of a row that a later one stands in for.
	superseded = -1
)

// rounds gives each row of a chunk its round.
type rounds struct {
	key     []int // columns
	maySkip bool  // rows in between; a trigger would miss them

	ofRow  []int // from the first row of the chunk
	count  int
	hasher keyset.Hasher
	latest map[keyset.Key]int
}

// plan returns the end of the chunk, which may be earlier than asked for.
func (r *rounds) plan(batch *record.Batch, from, to int) (end int) {
	r.ofRow = r.ofRow[:0]
	r.count = 0
	r.latest = make(map[keyset.Key]int, min(to-from, len(r.latest)))
	for row := from; row < to; row++ {
		key := r.hasher.Of(batch, r.key, row)
		round := 0
		if earlier, repeats := r.latest[key]; repeats {
			round = r.ofRow[earlier] + 1
			if round >= exactRounds && r.maySkip && !hasUnset(batch, row) {
				round = r.ofRow[earlier]
				r.ofRow[earlier] = superseded
			}
		}

		if round == mostRounds {
			return row
		}

		r.latest[key] = len(r.ofRow)
		r.ofRow = append(r.ofRow, round)
		r.count = max(r.count, round+1)
	}

	return to
}

func hasUnset(batch *record.Batch, row int) bool {
	for i := range batch.Columns {
		if batch.Columns[i].IsUnset(row) {
			return true
		}
	}
	return false
}

func (r *rounds) countSuperseded() (count int64) {
	for _, round := range r.ofRow {
		if round == superseded {
			count++
		}
	}
	return count
}

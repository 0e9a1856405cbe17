package postgres

// The bounds on the rows in one statement.
const fewestRows, mostRows = 50, 32_000

// chunkSizer chooses how many rows go in one statement. A refused one is sent again, so the size follows the gap between
// refusals.
type chunkSizer struct {
	refusals     int
	gap          int // a running mean of the rows between refusals
	sinceRefusal int
}

// newChunkSizer starts with the largest chunks.
func newChunkSizer() chunkSizer { return chunkSizer{sinceRefusal: 3 * mostRows} }

func (c *chunkSizer) size() int { return max(fewestRows, c.gap/3, c.sinceRefusal/3) }

func (c *chunkSizer) noteLoaded(rows int) { c.sinceRefusal += rows }

func (c *chunkSizer) noteRefusal() {
	c.refusals++
	if c.refusals > 1 {
		c.gap = (3*c.gap + c.sinceRefusal) / 4
	}
	c.sinceRefusal = 0
}

package runreport

import (
	"github.com/dustin/go-humanize"
)

// Counts accounts for rows. Once a run has ended, Read and Copied add up to all the rest.
type Counts struct {
	Read        int64 `json:"read"`
	Copied      int64 `json:"copied"` // extra rows made by several links from one port
	Loaded      int64 `json:"loaded"`
	Rejected    int64 `json:"rejected"`
	Filtered    int64 `json:"filtered"`
	Consumed    int64 `json:"consumed"`
	RolledBack  int64 `json:"rolled_back"`
	Unattempted int64 `json:"unattempted"`
	InDoubt     int64 `json:"in_doubt"` // written, but the reply to COMMIT was lost
}

// Add adds each of the other's counts.
func (c *Counts) Add(other Counts) {
	c.Read += other.Read
	c.Copied += other.Copied
	c.Loaded += other.Loaded
	c.Rejected += other.Rejected
	c.Filtered += other.Filtered
	c.Consumed += other.Consumed
	c.RolledBack += other.RolledBack
	c.Unattempted += other.Unattempted
	c.InDoubt += other.InDoubt
}

// Balanced tells whether every row is accounted for.
func (c Counts) Balanced() bool {
	return c.Read+c.Copied == c.Loaded+c.Rejected+c.Filtered+c.Consumed+c.RolledBack+c.Unattempted+c.InDoubt
}

// Rows spells a number of rows for a message, such as "1 row" or "2,500 rows".
func Rows(count int64) string {
	if count == 1 {
		return "1 row"
	}
	return humanize.Comma(count) + " rows"
}

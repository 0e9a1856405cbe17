package operations

import (
	"time"

	"stevedore/internal/workspace/runlist"
	"stevedore/projectstore"
)

// WithOpenRejects is a choice of Status beside those that package runlist knows.
const WithOpenRejects = "open_rejects"

// Filter picks runs. Each field that is set narrows it.
type Filter struct {
	Script, Status string
	// From and Until are as runlist.ParsePeriod takes them. They stay text, so that "24h" moves on with the clock.
	From, Until string
}

func (f Filter) query(now time.Time) (query projectstore.RunQuery, err error) {
	query.Script = f.Script
	query.Since, query.Before, err = runlist.ParsePeriod(f.From, f.Until, now)
	if err != nil {
		return query, err
	}

	switch f.Status {
	case "":
	case WithOpenRejects:
		query.HasOpenRejects = true
	default:
		query.Statuses, err = runlist.ParseStatuses(f.Status)
	}
	return query, err
}

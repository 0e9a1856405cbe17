package runlist

import (
	"cmp"
	"slices"
	"time"

	"stevedore/internal/engine/runreport"
	"stevedore/projectstore"
)

// History is a script's recent runs.
type History struct {
	Script string
	// Runs has the newest first, and no rehearsal or replay.
	Runs []Run
}

// Histories returns up to limit runs of each script that has any among those that a query picks, by the script's name.
func Histories(project *projectstore.Store, query projectstore.RunQuery, limit int) (histories []History, err error) {
	names := []string{query.Script}
	if query.Script == "" {
		names, err = project.Runs.ScriptNames()
		if err != nil {
			return nil, err
		}
	}

	query.Kind = projectstore.Ordinary
	for _, name := range names {
		query.Script = name
		runs, err := List(project, query, 0, limit)
		if err != nil {
			return nil, err
		}
		if len(runs) > 0 {
			histories = append(histories, History{Script: name, Runs: runs})
		}
	}
	return histories, nil
}

// The bounds of NeedingAttention.
const (
	// RecentFor is how long a run that went wrong is listed once its script has run again.
	RecentFor = 24 * time.Hour
	// mostOfEach bounds the recent runs that went wrong, and those with open rejects.
	mostOfEach = 100
)

// NeedingAttention returns the runs of a script, or of all if it is empty, that a person should look at. In this order, they are those
// that are running, that wait, that went wrong recently or are their script's last, and that have open rejects.
func NeedingAttention(project *projectstore.Store, script string, now time.Time) ([]Run, error) {
	runs, err := List(project, projectstore.RunQuery{Script: script, IsUnfinished: true}, 0, 0)
	if err != nil {
		return nil, err
	}

	latest, err := Histories(project, projectstore.RunQuery{Script: script}, 1)
	if err != nil {
		return nil, err
	}
	for _, history := range latest {
		if last := history.Runs[0]; last.WentWrong() && !last.Is(runreport.Succeeded) {
			runs = append(runs, last)
		}
	}

	for _, query := range []projectstore.RunQuery{
		{Script: script, Kind: projectstore.Ordinary, Statuses: UnsuccessfulStatuses(), Since: now.Add(-RecentFor)},
		{Script: script, HasOpenRejects: true},
	} {
		found, err := List(project, query, 0, mostOfEach)
		if err != nil {
			return nil, err
		}
		runs = append(runs, found...)
	}

	return byUrgency(runs), nil
}

// byUrgency also drops repeats, among them those of a run whose status changed between two queries.
func byUrgency(runs []Run) []Run {
	slices.SortStableFunc(runs, func(a, b Run) int { return cmp.Compare(b.ID, a.ID) })
	runs = slices.CompactFunc(runs, func(a, b Run) bool { return a.ID == b.ID })
	slices.SortStableFunc(runs, func(a, b Run) int { return cmp.Compare(urgency(b), urgency(a)) })
	return runs
}

func urgency(run Run) int {
	switch {
	case run.Is(runreport.Running):
		return 3
	case run.Is(runreport.Waiting):
		return 2
	case run.WentWrong():
		return 1
	}
	return 0
}

package operations

import (
	"time"

	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace/runlist"
	"stevedore/projectstore"
)

// Part is a part of the Operations view. Only what the part in view needs is read.
type Part int

// The parts.
const (
	// NoPart leaves only the runs that need attention, for their count in the sidebar.
	NoPart Part = iota
	Overview
	RunList
)

// The most runs that are read.
const (
	HistoryLength = 40
	PageLength    = 200
)

// State is what was last read.
type State struct {
	// Attention heeds only the filter's script, so that no choice of status or date hides a run that waits.
	Attention []runlist.Run
	// Newest is the project's last run, if it has any.
	Newest runlist.Run
	// ScriptNames are those of the scripts that have runs.
	ScriptNames []string

	// Of the Overview.
	Histories []runlist.History
	LastDay   Tally

	// Of the RunList: one page of the runs that match, and where it starts among them.
	Page             []runlist.Run
	Offset, Matching int
}

// Tally counts ordinary runs that have ended.
type Tally struct{ Succeeded, Unsuccessful int }

// request says what to read.
type request struct {
	part   Part
	filter Filter
	offset int
}

// read runs off the UI thread.
func (r request) read(project *projectstore.Store, now time.Time) (state State, err error) {
	newest, err := runlist.List(project, projectstore.RunQuery{}, 0, 1)
	if err != nil {
		return state, err
	}
	if len(newest) > 0 {
		state.Newest = newest[0]
	}

	if r.part == NoPart {
		state.Attention, err = runlist.NeedingAttention(project, "", now)
		return state, err
	}

	query, err := r.filter.query(now)
	if err != nil {
		return state, err
	}

	state.Attention, err = runlist.NeedingAttention(project, query.Script, now)
	if err != nil {
		return state, err
	}

	state.ScriptNames, err = project.Runs.ScriptNames()
	if err != nil {
		return state, err
	}

	if r.part == RunList {
		err = state.readPage(project, query, r.offset)
	} else {
		err = state.readOverview(project, query, now)
	}
	return state, err
}

func (s *State) readPage(project *projectstore.Store, query projectstore.RunQuery, offset int) (err error) {
	s.Matching, err = project.Runs.Count(query)
	if err != nil {
		return err
	}

	lastPage := max(s.Matching-1, 0) / PageLength * PageLength // old runs may have been deleted meanwhile
	s.Offset = min(offset, lastPage)
	s.Page, err = runlist.List(project, query, s.Offset, PageLength)
	return err
}

func (s *State) readOverview(project *projectstore.Store, query projectstore.RunQuery, now time.Time) (err error) {
	s.Histories, err = runlist.Histories(project, query, HistoryLength)
	if err != nil {
		return err
	}

	lastDay := projectstore.RunQuery{Script: query.Script, Kind: projectstore.Ordinary, Since: now.Add(-runlist.RecentFor)}
	lastDay.Statuses = []string{string(runreport.Succeeded)}
	s.LastDay.Succeeded, err = project.Runs.Count(lastDay)
	if err != nil {
		return err
	}

	lastDay.Statuses = runlist.UnsuccessfulStatuses()
	s.LastDay.Unsuccessful, err = project.Runs.Count(lastDay)
	return err
}

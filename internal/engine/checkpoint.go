package engine

import (
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/script"
)

// A resumed run takes its script from the start, and each stage that has a checkpoint puts back its effects in place of running.

// checkpoint is all that a stage leaves to the rest of its run.
type checkpoint struct {
	Failed    bool `json:",omitempty"` // and a link recovered
	Handler   bool `json:",omitempty"` // it ran because of a failure
	Wrote     bool `json:",omitempty"` // to a database or a file
	Branches  map[string]string
	Nodes     map[string]savedTally
	Links     map[string]savedLink
	Variables map[string]*string
	Readings  map[string]*reading `json:",omitempty"`

	// The rest is of the stage together with the scripts that it called.
	Called    map[string]savedTally  `json:",omitempty"`
	Files     []components.InputFile `json:",omitempty"`
	FollowUps []followUp             `json:",omitempty"`
	Claims    []claim                `json:",omitempty"`
	Paths     []savedPath            `json:",omitempty"`
}

type savedTally struct {
	NodeReport
	Made  int64
	Aside bool
	// Inputs are a source's, whose rows are held.
	Inputs []string `json:",omitempty"`
}

type savedLink struct {
	Rows   int64
	Schema record.Schema `json:",omitempty"` // if its rows are held
}

// startingPoint is the lengths of the run's lists when a stage began.
type startingPoint struct {
	tallies, files, followUps, claims, paths int
}

func (r *Run) startingPoint() (p startingPoint) {
	r.locked(func() { p = startingPoint{len(r.tallies), len(r.files), len(r.followUps), len(r.claims), 0} })
	p.paths = r.pathCount()
	return p
}

// asCommitted returns the figures as they will be once the open transaction commits.
func (t *tally) asCommitted() savedTally {
	saved := savedTally{NodeReport: t.NodeReport, Made: t.made, Aside: t.onlyErrorData}
	saved.Loaded = t.Written - t.RolledBack - t.InDoubt
	return saved
}

// byPlace adds up the figures of each called script's node over all its calls.
func byPlace(tallies []*tally, figures func(*tally) savedTally) map[string]savedTally {
	sums := map[string]savedTally{}
	for _, t := range tallies {
		if t.place == "" {
			continue
		}
		sum, one := sums[t.place], figures(t)
		sum.add(one.Counts)
		sum.addRemarks(one.Remarks...)
		sum.StoppedEarly = sum.StoppedEarly || one.StoppedEarly
		sum.In = sum.In + one.In
		sum.Out = sum.Out + one.Out
		sum.Written = sum.Written + one.Written
		sum.Seconds = sum.Seconds + one.Seconds
		sum.Made = sum.Made + one.Made
		sum.Aside = one.Aside
		if sum.Status == "" || one.Status != Skipped && one.Status != Pending {
			sum.Status = one.Status
		}
		sums[t.place] = sum
	}
	return sums
}

func (in *inlet) key() string { return in.edge.From + " " + in.edge.To }

// checkpoint writes the stage's held rows, and returns its record.
func (s *stage) checkpoint(result outcome) ([]byte, error) {
	x, run := s.execution, s.execution.run
	c := checkpoint{
		Failed: result.failed, Handler: s.handler, Branches: result.branches,
		Nodes: map[string]savedTally{}, Links: map[string]savedLink{}, Variables: x.scope.saved(slices.Collect(maps.Keys(x.scope.assigned))),
	}
	for _, n := range s.nodes {
		c.Wrote = c.Wrote || n.has(components.Target) || n.has(components.Action) && (n.usedSession || n.calls != nil)
		for name, text := range x.scope.saved(n.variableNames()) {
			c.Variables[name] = text
		}
		for _, in := range n.outlets {
			link := savedLink{Rows: in.rows}
			if in.held && (in.edge.reports() || !result.failed) {
				link.Schema = in.schema
				if err := s.hold(in); err != nil {
					return nil, err
				}
			}
			c.Links[in.key()] = link
		}
	}
	if !result.failed {
		var err error
		c.Readings, err = s.holdReadings()
		if err != nil {
			return nil, err
		}
	}
	run.locked(func() {
		for _, n := range s.nodes {
			saved := n.tally.asCommitted()
			if !result.failed {
				saved.Status, saved.Seconds = Succeeded, n.tally.elapsed()
			}
			if slices.ContainsFunc(n.downstream(), func(v *vertex) bool { return v.stage != n.stage }) {
				saved.Inputs = n.tally.inputs
			}
			c.Nodes[n.ID] = saved
		}
		c.Called = byPlace(run.tallies[s.start.tallies:], (*tally).asCommitted)
		c.Files = run.files[s.start.files:]
		c.FollowUps = run.followUps[s.start.followUps:]
		c.Claims = run.claims[s.start.claims:]
	})
	c.Paths = run.pathsSince(s.start.paths)
	return json.Marshal(c)
}

func (s *stage) hold(in *inlet) (err error) {
	defer in.overflow.Rewind()
	var encoded []byte
	for batch := record.NewBatch(in.schema); ; {
		if more, err := in.overflow.Pop(batch); !more || err != nil {
			return err
		}
		encoded, err = batch.AppendBinary(encoded[:0])
		if err == nil {
			err = s.holdUnlessSecret(in, encoded)
		}
		if err != nil {
			return err
		}
	}
}

// earlier returns the stage's checkpoint from an earlier attempt, or nil if it must run.
func (s *stage) earlier(past journal) (*checkpoint, error) {
	options := s.execution.run.options
	if !options.Resume {
		return nil, nil
	}
	c, err := readCheckpoint(options.History.Stage(s.key))
	switch {
	case err != nil:
		return nil, err
	case c == nil, c.Handler && (s.answersAnew(past) || !c.Wrote):
		return nil, options.History.ForgetStage(s.key)
	case !s.matches(c):
		return nil, errChangedSince(s.nodes[0].NodePath())
	}
	return c, nil
}

// answersAnew tells whether the stage takes the failure or the error data of one that has just run again.
func (s *stage) answersAnew(past journal) bool {
	caller := s.execution.caller
	s.again = caller != nil && caller.within.again || slices.ContainsFunc(s.nodes[0].stage.inbound(), func(e *edge) bool {
		return (e.reports() || e.fromPort == script.Failure) && past.fired(e) && !past[e.from.stage].restored
	})
	return s.again
}

// checkEarlierStages refuses a changed script in which a stage that has committed could not be known again, and so would be repeated.
func (x *execution) checkEarlierStages() error {
	options := x.run.options
	if !options.Resume {
		return nil
	}
	keys, err := options.History.Stages(x.path)
	for _, key := range keys {
		id, call, inCall := strings.Cut(strings.TrimPrefix(key, x.path), "/")
		v := x.plan.byID[id]
		if v != nil && (v.disabled || inCall && strings.HasPrefix(call, v.settingsDigest()) || !inCall && v.stage.name == id) {
			continue
		}
		if c, err := readCheckpoint(options.History.Stage(key)); err != nil {
			return err
		} else if c.Wrote {
			return errChangedSince(x.prefix + id)
		}
	}
	return err
}

func errChangedSince(place string) error {
	return errcode.NotResumable.Errorf("the stage of %s has committed work, and has changed since, so that work could be repeated; put it back as it was, or start a new run", place)
}

func (s *stage) matches(c *checkpoint) bool {
	return len(c.Nodes) == len(s.nodes) && !slices.ContainsFunc(s.nodes, func(n *node) bool {
		_, known := c.Nodes[n.ID]
		return !known || slices.ContainsFunc(n.outlets, func(in *inlet) bool {
			link, known := c.Links[in.key()]
			return !known || in.held && !c.Failed && link.Schema == nil
		})
	})
}

func readCheckpoint(encoded []byte, err error) (c *checkpoint, _ error) {
	if err != nil || encoded == nil {
		return nil, err
	}
	if err := json.Unmarshal(encoded, &c); err != nil {
		return nil, errcode.ProjectFailed.Errorf("a stage's record in the project is damaged: %w", err)
	}
	return c, nil
}

func (s *stage) restore(c *checkpoint) (outcome, error) {
	x, run := s.execution, s.execution.run
	if err := s.checkRowsKept(); err != nil {
		return outcome{}, err
	}
	for _, claim := range c.Claims {
		if err := run.claim(claim, true); err != nil {
			return outcome{}, err
		}
	}
	if err := s.restoreReadings(c.Readings); err != nil {
		return outcome{}, err
	}
	x.scope.restore(c.Variables)
	run.restorePaths(c.Paths)
	for _, n := range s.nodes {
		for _, in := range n.outlets {
			if err := s.restoreLink(in, c.Links[in.key()]); err != nil {
				return outcome{}, err
			}
		}
	}
	run.locked(func() {
		for _, n := range s.nodes {
			saved := c.Nodes[n.ID]
			n.tally.NodeReport = saved.NodeReport
			n.tally.made = saved.Made
			n.tally.inputs = saved.Inputs
		}
		for place, saved := range c.Called {
			run.tallies = append(run.tallies, &tally{NodeReport: saved.NodeReport, place: place, made: saved.Made, onlyErrorData: saved.Aside})
		}
		run.files, run.followUps, run.anyEnded = append(run.files, c.Files...), append(run.followUps, c.FollowUps...), true
	})
	if last := s.nodes[len(s.nodes)-1]; slices.ContainsFunc(s.nodes, func(n *node) bool { return n.writes() }) {
		last.Log(slog.LevelInfo, "done in an earlier attempt, so it is not repeated")
	}
	return outcome{failed: c.Failed, recovered: c.Failed, restored: true, branches: c.Branches}, nil
}

func (s *stage) restoreLink(in *inlet, link savedLink) error {
	run := s.execution.run
	run.locked(func() { in.count(link.Rows) })
	if link.Schema == nil {
		return nil
	}
	in.open(link.Schema)
	defer in.close()
	batch := record.NewBatch(link.Schema)
	return run.options.History.HeldRows(s.key, in.key(), func(encoded []byte) error {
		if err := batch.UnmarshalBinary(encoded); err != nil {
			return errcode.ProjectFailed.Errorf("the held rows in the project are damaged: %w", err)
		}
		return in.push(context.Background(), batch, false)
	})
}

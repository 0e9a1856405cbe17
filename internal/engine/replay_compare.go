package engine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/engine/connect"
	"stevedore/internal/engine/plan"
	"stevedore/internal/script"
)

// loadComparison sends a run's input through its script as it was, and as it is, and compares the rows that reach one target.
// It writes nothing, and keeps only a sum of hashes for each column.
type loadComparison struct {
	engine  *Engine
	replay  *Replay
	plan    *replayPlan
	rejects []rejectGroup // all that this execution of the script has had, in any state
	groups  []rejectGroup
	dir     string
	target  string
	files   map[string]string // the SHA-256 of each that the run read for the target, other than a reference
}

// loadDifference is what an edit does to the rows that were not rejected.
type loadDifference struct {
	rows    bool // other rows reach the target
	columns []string
}

var errInputChanged = errors.New("its input has changed since")

// run returns an error if there is no telling.
func (c loadComparison) run(ctx context.Context) (difference loadDifference, err error) {
	edits := c.plan.original
	c.files, err = c.inputFiles()
	if err != nil {
		return difference, err
	}

	rejected, err := c.rejectedRows()
	if err != nil {
		return difference, err
	}

	then := &rowSums{}
	if edits.hasSame(c.target) {
		then, err = c.sumAsItWas(ctx, rejected)
		if err != nil {
			return difference, err
		}
	}

	now, err := c.sum(ctx, c.engine, edits.overEarlierInput(), c.dir, rejected)
	if err != nil {
		return difference, err
	}

	difference.add(then, now)
	return difference, nil
}

func (d *loadDifference) add(then, now *rowSums) {
	d.rows = d.rows || then.rows != now.rows
	for _, name := range slices.Concat(now.names, then.names) {
		isListed := slices.ContainsFunc(d.columns, func(other string) bool { return strings.EqualFold(name, other) })
		if key := strings.ToLower(name); then.columns[key] != now.columns[key] && !isListed {
			d.columns = append(d.columns, name)
		}
	}
}

// sumAsItWas runs the first run's script. It adds to rejected the rows that this rejects, and that a replay has taken further since.
func (c loadComparison) sumAsItWas(ctx context.Context, rejected rejectedRows) (*rowSums, error) {
	edits := c.plan.original
	then, err := c.sum(ctx, edits.version.Engine, edits.then.Script, edits.dir, rejected)
	if err != nil {
		return nil, err
	}

	checkpoint, err := c.plan.checkpoints(c.target)
	if err != nil {
		return nil, err
	}
	if then.seen < checkpoint.Nodes[c.target].Written {
		return nil, errInputChanged
	}

	for _, reject := range then.retried {
		c.leaveOut(rejected, reject)
	}

	return then, nil
}

func (c loadComparison) inputFiles() (map[string]string, error) {
	files := map[string]string{}
	for _, node := range dataUpstream(c.targetAsItWas()) {
		if !node.Is(components.Source) {
			continue
		}
		checkpoint, err := c.plan.checkpoints(node.ID)
		if err != nil {
			return nil, err
		}

		source, isKept := checkpoint.Sources[node.ID] // without it, any file of the stage may be this source's
		for _, file := range checkpoint.Files {
			if _, isOwn := source.Layout(file.Name); isOwn || !isKept {
				files[file.Name] = file.SHA256
			}
		}
	}

	return files, nil
}

// targetAsItWas returns the present node for a target that has been added.
func (c loadComparison) targetAsItWas() *plan.Node {
	if c.plan.original.hasSame(c.target) {
		return c.plan.original.then.Node(c.target)
	}
	return c.plan.whole.Node(c.target)
}

var rowSeed = maphash.MakeSeed()

// rejectedRows are those that failed on the way to the target. A file's go by their lines, since their text may have
// been fixed. The others go by their text, since a table's rows may come in another order.
type rejectedRows struct {
	lines map[record.Origin]bool
	texts map[uint64]int
	// retried are the texts of those that a replay has left on another branch. Where they first failed is not on record.
	retried map[uint64]bool
}

func (c loadComparison) rejectedRows() (rejectedRows, error) {
	rows := rejectedRows{lines: map[record.Origin]bool{}, texts: map[uint64]int{}, retried: map[uint64]bool{}}
	for _, group := range c.rejects {
		isOnTheWay := c.isOnTheWay(group)
		if !isOnTheWay && group.Version == c.replay.Original {
			continue
		}

		err := group.Each(func(reject record.Reject) error {
			if isOnTheWay {
				c.leaveOut(rows, reject)
			} else {
				rows.retried[maphash.String(rowSeed, reject.Raw)] = true
			}
			return nil
		})
		if err != nil {
			return rows, err
		}
	}

	return rows, nil
}

func (c loadComparison) leaveOut(rows rejectedRows, reject record.Reject) {
	if reject.Layout != "" || c.files[reject.File] != "" {
		rows.lines[record.Origin{File: reject.File, Line: reject.Line}] = true
	} else {
		rows.texts[maphash.String(rowSeed, reject.Raw)]++
	}
}

// isOnTheWay tells whether it takes a replay to bring some rejects to the target. If not, its branch had its own copy of them.
func (c loadComparison) isOnTheWay(group rejectGroup) bool {
	goal := cmp.Or(group.Toward, group.Node)
	now := c.plan.whole
	isGoal := func(node *plan.Node) bool { return node.ID == goal }
	if slices.ContainsFunc(slices.Concat(dataUpstream(c.targetAsItWas()), dataUpstream(now.Node(c.target))), isGoal) {
		return true
	}

	// A row that starts again may come this way, though it was rejected on another.
	from, toward := now.Node(cmp.Or(group.Source, group.Node)), now.Node(goal)
	if from == nil || toward == nil {
		return false
	}

	route, err := now.RouteOf(from, toward)
	return err == nil && slices.Contains(route.Nodes, now.Node(c.target))
}

// sum runs one version of the script as far as the target's inlet.
func (c loadComparison) sum(ctx context.Context, e *Engine, s *script.Script, dir string, rejected rejectedRows) (*rowSums, error) {
	s = withoutWatermarks(s)

	// A sample comes first, since it refuses an input that can be read only once.
	trial, _ := c.prepare(ctx, e, s, dir, true)
	causes := slices.Collect(maps.Values(trial.causes))
	trial.close()
	if at := slices.IndexFunc(causes, errcode.FileUnreadable.Is); at >= 0 {
		return nil, causes[at]
	}

	d, err := c.prepare(ctx, e, s, dir, false)
	defer d.close()
	if err != nil {
		return nil, err
	}

	sums := &rowSums{rejected: rejected}
	sums.rejected.texts = maps.Clone(rejected.texts)
	if err := sums.stream(ctx, d, c.target); err != nil {
		return nil, err
	}

	return sums, c.checkSameFiles(d)
}

// withoutWatermarks has the sources read all their rows, since the run's own are no longer new.
func withoutWatermarks(s *script.Script) *script.Script {
	s = s.Clone()
	for i := range s.Nodes {
		s.Nodes[i].Set("watermark", nil)
	}
	return s
}

func (c loadComparison) prepare(ctx context.Context, e *Engine, s *script.Script, dir string, sampling bool) (*designRun, error) {
	run := e.newDesignContext(s, RunOptions{}, connect.ReadOnly)
	run.mode.sampling = sampling
	x, err := run.executionAsOf(c.replay, c.groups, executionOptions{plan: e.validatedPlan(s, dir), dir: dir, followUps: &followUps{}})
	d := designRunOf(x)
	if err == nil {
		d.prepareAll(ctx)
	}
	return d, err
}

// checkSameFiles makes sure that the files just read include those that the run read. A reference may have changed.
func (c loadComparison) checkSameFiles(d *designRun) error {
	read := map[string]string{}
	for _, file := range d.counts.FilesAfter(0) {
		read[file.Name] = file.SHA256
	}

	for _, name := range slices.Sorted(maps.Keys(c.files)) {
		if read[name] != c.files[name] {
			return fmt.Errorf("%s has changed since", name)
		}
	}

	return nil
}

// rowSums stands for a set of rows, in any order.
type rowSums struct {
	port     string
	names    []string
	rejected rejectedRows // are left out
	// byOrigin tells rows apart by their file and line, and not by their text.
	byOrigin bool

	seen    int64
	rows    uint64
	columns map[string]uint64 // by their names in lower case
	// retried are those of rejected.retried that failed on the way.
	retried []record.Reject
}

// stream runs a prepared script as far as a target's inlet, and adds up the rows that arrive.
func (s *rowSums) stream(ctx context.Context, d *designRun, target string) error {
	sender, port, err := previewedPort(d.node(target), target, true)
	if err != nil {
		return err
	}

	nodes, err := d.isolateUpstream(sender)
	if err != nil {
		return err
	}

	s.port = port
	s.names = sender.ports.schemaOf(port).Names()
	s.columns = map[string]uint64{}
	sender.ports.onEmit = s.add
	d.run.rejects.onReject = s.addReject
	return streamAll(ctx, nodes)
}

func (s *rowSums) addReject(reject record.Reject) error {
	if s.rejected.retried[maphash.String(rowSeed, reject.Raw)] {
		s.retried = append(s.retried, reject)
	}
	return nil
}

func (s *rowSums) add(port string, batch *record.Batch) error {
	if port != s.port {
		return nil
	}

	s.seen += int64(batch.Len())
	sums := make([]uint64, len(batch.Columns))
	var text []byte
	for row, origin := range batch.Origins {
		id := maphash.Bytes(rowSeed, batch.Raw.Bytes(row))
		if s.byOrigin {
			id = maphash.Comparable(rowSeed, origin)
		}
		if s.rejected.lines[origin] {
			continue
		}
		if s.rejected.texts[id] > 0 {
			s.rejected.texts[id]--
			continue
		}

		s.rows += id
		for i := range batch.Columns {
			if column := &batch.Columns[i]; !column.Nulls[row] {
				text = withoutPadding(column.Format(text[:0], row), column.Type)
				sums[i] += maphash.Bytes(rowSeed, text) * (id | 1) // so that a value counts with its own row
			}
		}
	}

	for i, name := range s.names {
		s.columns[strings.ToLower(name)] += sums[i]
	}

	return nil
}

// withoutPadding makes 5.00 and 5 one value.
func withoutPadding(text []byte, as record.Type) []byte {
	if as.Kind != record.Decimal || bytes.IndexByte(text, '.') < 0 {
		return text
	}
	return bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte("."))
}

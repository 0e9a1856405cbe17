package engine

import (
	"slices"
	"time"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// Status is the state of a run or a node.
type Status string

// The statuses. Pending, Skipped and RolledBack are of nodes only.
const (
	Pending     Status = "pending"
	Running     Status = "running"
	Succeeded   Status = "succeeded"
	Incomplete  Status = "incomplete" // every stage succeeded, but a load stopped early
	Failed      Status = "failed"
	Cancelled   Status = "cancelled"
	Waiting     Status = "waiting"
	Interrupted Status = "interrupted"
	Partial     Status = "partial"
	Unknown     Status = "unknown"
	Skipped     Status = "skipped"
	RolledBack  Status = "rolled_back" // it did no wrong, but its transaction failed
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

func (c *Counts) add(other Counts) {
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

// Report is the state of a run, during it or after it. Its JSON is what --json prints.
type Report struct {
	Run    *int64 `json:"run"`
	Status Status `json:"status"`
	Counts
	Task      *int64                  `json:"task"`
	Error     *Failure                `json:"error"`
	Started   time.Time               `json:"started"`
	Seconds   float64                 `json:"seconds"`
	Variables map[string]record.Value `json:"variables"`
	Nodes     map[string]NodeReport   `json:"nodes"`
	Links     []LinkReport            `json:"links"`
	// Called has the nodes of called scripts, each summed over its calls, once the run has ended.
	Called    map[string]NodeReport  `json:"called,omitempty"`
	Files     []components.InputFile `json:"files,omitempty"`
	Rehearsal *Rehearsal             `json:"rehearsal,omitempty"`
	// Progress is the share of the current stage's sources that has been read, from 0 to 1.
	Progress float64 `json:"-"`
}

// NodeReport is the state of one node.
type NodeReport struct {
	Status Status `json:"status"`
	Counts
	In        int64                   `json:"in"`
	Out       int64                   `json:"out"`
	Written   int64                   `json:"written"` // by a target, whether or not they were then committed
	Seconds   float64                 `json:"seconds"`
	Variables map[string]record.Value `json:"variables"`
	// StoppedEarly says that a target passed its maximum error count, and did not attempt the rest of its rows.
	StoppedEarly bool `json:"stopped_early,omitempty"`
	// Remarks is what a reader of the receipt should know, such as the columns that a load left empty.
	Remarks []string `json:"remarks,omitempty"`
}

func (r *NodeReport) addRemarks(texts ...string) {
	const most = 1000
	for _, text := range texts {
		if len(r.Remarks) < most && !slices.Contains(r.Remarks, text) {
			r.Remarks = append(slices.Clip(r.Remarks), text) // snapshots share the earlier ones
		}
	}
}

// LinkReport is the number of rows that went along a link.
type LinkReport struct {
	From string `json:"from"`
	To   string `json:"to"`
	Rows int64  `json:"rows"`
}

// Failure is an error as the catalogue files it.
type Failure struct {
	Node     string `json:"node,omitempty"`
	Category string `json:"category"`
	Code     string `json:"code"`
	Type     string `json:"type"`
	Message  string `json:"message"`
	// Answers are the settings of the Node that would settle it, if it is a doubt.
	Answers []errcode.Answer `json:"answers,omitempty"`
	// Invalid says that the script or its variables are at fault, and that no stage had ended well.
	Invalid bool `json:"-"`
}

// NewFailure files an error, whose text must already be free of secrets.
func NewFailure(err error) *Failure {
	kind := errcode.Of(err)
	return &Failure{Category: kind.Category, Code: kind.Code, Type: kind.Name, Message: err.Error(), Answers: errcode.AnswersOf(err)}
}

// FailedReport is the report of a run that could not begin.
func FailedReport(failure *Failure) Report {
	return (&Run{status: Failed, failure: failure, started: time.Now()}).Snapshot()
}

// LogEntry is one line of a run's log.
type LogEntry struct {
	Time    time.Time `json:"time"`
	Level   string    `json:"level"` // DEBUG, INFO, WARN or ERROR
	Node    string    `json:"node,omitempty"`
	Message string    `json:"message"`
}

// tally is a node's figures. Run.mu guards it.
type tally struct {
	NodeReport
	// onlyErrorData keeps a node that is fed by errors or totals ports out of the run's totals: its rows are about the data, not of it.
	onlyErrorData bool
	place         string // of a called script's node
	made          int64
	inputs        []string // of a source, as a write lists them
	began         time.Time
	done, total   int64
}

func (t *tally) elapsed() float64 { return time.Since(t.began).Seconds() }

// unaccounted returns the rows that went in and have not come out anywhere.
func (t *tally) unaccounted() int64 {
	return t.Read + t.In + t.made - t.Out - t.Rejected - t.Filtered - t.Consumed - t.Written - t.Unattempted
}

// Snapshot returns the run's state. It may be called at any time, from any goroutine.
func (r *Run) Snapshot() Report {
	r.mu.Lock()
	defer r.mu.Unlock()
	report := Report{
		Status: r.status, Task: r.task, Error: r.failure, Started: r.firstStarted().UTC(), Seconds: r.elapsed.Seconds(),
		Variables: map[string]record.Value{}, Nodes: map[string]NodeReport{}, Links: []LinkReport{}, Files: slices.Clip(r.files),
	}
	if r.status == Running {
		report.Seconds = time.Since(r.started).Seconds()
	}
	if r.options.ID != 0 {
		report.Run = &r.options.ID
	}
	if r.options.Rehearse {
		report.Rehearsal = &Rehearsal{SQL: append([]string{}, r.rehearsal.SQL...), Unchecked: append([]string{}, r.rehearsal.Unchecked...)}
	}
	var done, total int64
	for _, t := range r.tallies {
		if !t.onlyErrorData {
			report.add(t.Counts)
		}
		if t.Status == Running {
			done, total = done+t.done, total+t.total
		}
	}
	if total > 0 {
		report.Progress = min(1, float64(done)/float64(total))
	}
	if r.status != Running {
		report.Called = map[string]NodeReport{}
		for place, sum := range byPlace(r.tallies, func(t *tally) savedTally { return savedTally{NodeReport: t.NodeReport} }) {
			report.Called[place] = sum.NodeReport
		}
	}
	if r.root != nil {
		r.root.describeInto(&report)
	}
	return report
}

func (x *execution) describeInto(report *Report) {
	for name := range x.scope.declared {
		report.Variables[name] = x.scope.shown(name)
	}
	for _, v := range x.plan.vertices {
		n := x.nodes[v]
		if v.feeds != nil {
			continue
		}
		entry := n.tally.NodeReport
		if entry.Status == Running {
			entry.Seconds = n.tally.elapsed()
		}
		entry.Variables = map[string]record.Value{}
		for _, variable := range n.declaredVariables() {
			entry.Variables[variable.Name] = x.scope.shown(v.ID + "." + variable.Name)
		}
		report.Nodes[v.ID] = entry
		for _, in := range n.outlets {
			report.Links = append(report.Links, LinkReport{From: in.edge.From, To: in.edge.To, Rows: in.rows})
		}
	}
}

func (v *vertex) declaredVariables() []components.Variable {
	if v.spec == nil {
		return nil
	}
	return v.spec.VariablesFor(v.Properties)
}

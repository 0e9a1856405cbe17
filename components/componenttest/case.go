package componenttest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/stretchr/testify/require"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/internal/testkit/scripttest"
)

// NodeID is the id of the component's node in Kit.Run, as rejects, messages and variables have it.
const NodeID = "it"

// Case is one run of one component, between a source for each input and a target for each outlet.
// Those targets allow any number of rejects. Only Type is required.
type Case struct {
	Type       string
	Properties string // a JSON object, as a script would have it
	Inputs     []Input
	Variables  map[string]record.Value // of the script
	// Requested is the columns that the targets ask for, as a table would.
	Requested []connectors.Column

	// BatchRows is the rows in each input batch. It is 2 unless set, so that a few rows test the step from batch to batch.
	BatchRows int
	// MemoryBytes, if set, is what Node.Memory allows, and NoSpill has it forbid the disk.
	MemoryBytes int
	NoSpill     bool
	// CancelOnOutput cancels the run when the first rows leave the component.
	CancelOnOutput bool
}

// Run runs a case. A failure of the component is part of the result, and does not fail the test.
func (k *Kit) Run(c Case) Result {
	k.t.Helper()
	ctx, cancel := context.WithCancel(k.t.Context())
	defer cancel()

	wiring := k.wire(c, cancel)
	runner := k.folder.Engine()
	runner.Components = k.registry(wiring.specs...)
	runner.MemoryBytes = c.MemoryBytes
	runner.QueueBytes = 1 // one batch, so that the component cannot run far ahead of its targets

	var run scripttest.Result
	run.Report = runner.NewRun(k.folder.Parse(wiring.script(c)), engine.RunOptions{
		OnReject: func(reject record.Reject) error {
			run.Rejects = append(run.Rejects, reject)
			return nil
		},
		OnLog: func(entry runreport.LogEntry) { run.Log += entry.Node + ": " + entry.Message + "\n" },
	}).Execute(ctx)
	require.True(k.t, run.Balanced(), "the counts must balance: %+v", run.Counts)

	result := resultOf(run)
	result.Outputs = map[string]Output{}
	for port, target := range wiring.targets {
		result.Outputs[port] = outputOf(target.rows)
	}

	for _, source := range wiring.sources {
		result.Requested = append(result.Requested, source.requested...)
	}

	return result
}

// wiring is the components, nodes and links around the component of a Case.
type wiring struct {
	specs        []components.Spec
	nodes, links []string // as JSON
	sources      []*source
	targets      map[string]*target // by the outlet that feeds each
}

func (k *Kit) wire(c Case, cancel func()) *wiring {
	k.t.Helper()
	spec := k.folder.Workspace.Components.Spec(c.Type)
	require.NotNil(k.t, spec, "there is no component %q; pass its Spec to New", c.Type)
	written := cmp.Or(c.Properties, "{}")
	var properties map[string]json.RawMessage
	require.NoError(k.t, json.Unmarshal([]byte(written), &properties), "the properties must be a JSON object")

	w := &wiring{targets: map[string]*target{}}
	massData := "on"
	if c.NoSpill {
		massData = "off"
	}

	w.nodes = append(w.nodes, fmt.Sprintf(`{"id": %q, "type": %q, "mass_data": %q, "properties": %s}`, NodeID, c.Type, massData, written))

	for i, port := range spec.OutputsFor(properties) {
		if port.Totals || port.Files || port.Calls { // the engine fills those
			continue
		}
		step := &target{requested: c.Requested, rows: record.NewBatch(nil)}
		if c.CancelOnOutput {
			step.onRows = cancel
		}
		w.addTarget(fmt.Sprint("to_", i), port.Name, step)
	}

	for i, input := range c.Inputs {
		w.addSource(fmt.Sprint("from_", i), input.port(), &source{rows: input.Batch(k.t), batchRows: cmp.Or(c.BatchRows, 2)})
	}

	return w
}

func (w *wiring) addSource(id, port string, step *source) {
	w.sources = append(w.sources, step)
	w.specs = append(w.specs, components.Spec{
		Type: id, Role: components.Source, Outputs: []components.Port{{Name: "out"}}, New: func() components.Step { return step },
	})
	w.nodes = append(w.nodes, fmt.Sprintf(`{"id": %q, "type": %[1]q}`, id))
	w.links = append(w.links, fmt.Sprintf(`{"from": %q, "to": %q}`, id, NodeID+"."+port))
}

func (w *wiring) addTarget(id, port string, step *target) {
	w.targets[port] = step
	w.specs = append(w.specs, components.Spec{
		Type: id, Role: components.Target, Inputs: []components.Port{{Name: "in"}}, New: func() components.Step { return step },
	})
	w.nodes = append(w.nodes, fmt.Sprintf(`{"id": %q, "type": %[1]q, "properties": {"max_errors": -1}}`, id))
	w.links = append(w.links, fmt.Sprintf(`{"from": %q, "to": %q}`, NodeID+"."+port, id))
}

func (w *wiring) script(c Case) string {
	var variables []string
	for name, value := range c.Variables {
		initial := json.RawMessage("null")
		if !value.Null {
			initial = script.Plain(value.Text)
		}
		variables = append(variables, fmt.Sprintf(`{"name": %q, "type": %q, "default": %s}`, name, value.Type, initial))
	}
	return fmt.Sprintf(`{"format": 1, "name": "test", "variables": [%s], "nodes": [%s], "links": [%s]}`,
		strings.Join(variables, ", "), strings.Join(w.nodes, ", "), strings.Join(w.links, ", "))
}

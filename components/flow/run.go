package flow

import (
	"cmp"
	"context"
	"fmt"
	"iter"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/expr"
	"stevedore/internal/script"
	"stevedore/internal/spill/spool"
)

var runSpec = components.Spec{
	Type: "script.run", Title: "Run script", Summary: "Call a script, once or for each row", Icon: "script",
	Category: components.Flow, Role: components.Action, Caption: "script", HoldsRows: true,
	Keywords: []string{"loop", "for each", "foreach", "iterate", "repeat", "call", "subjob", "job executor", "metadata injection"},
	Help: "Runs another script: once, or once for each row of `in`. " +
		"Its log, counts and error data join this run's, under the name of each call's item. " +
		"The first call that fails ends the loop, unless `keep_going` is on. `calls` gives a row for each call, with how it ended. " +
		"`inject` sets any property of any node in it. " +
		"A list property takes a JSON list, or, with no value, the rows of `items`, " +
		"whose columns are named as the list's fields.",
	Inputs: []components.Port{
		{Name: script.In, Label: "Once for each", Optional: true}, {Name: itemsPort, Label: "List items", Optional: true},
	},
	Outputs: []components.Port{{Name: "calls", Label: "Calls", Optional: true, Calls: true}},
	Properties: []components.Property{
		{
			Name: "script", Label: "Script", Kind: components.ScriptName, Required: true, Variables: true,
			Help: "A script of the project, or a JSON file.",
		},
		{
			Name: "variables", Label: "Variables", Kind: components.List,
			Help: "Values for the called script's variables. Set today to run it for another day; bizdate follows.",
			Fields: []components.Property{
				{
					Name: "name", Label: "Variable", Kind: components.CalledVariable, Required: true,
					Help: "One that the called script declares.",
				},
				{Name: "value", Label: "Value", Kind: components.Expression, Required: true, Help: valueHelp},
			},
		},
		{
			Name: "inject", Label: "Inject", Kind: components.List,
			Help: "Properties to set in the called script.",
			Fields: []components.Property{
				{
					Name: "node", Label: "Node", Kind: components.CalledNode, Required: true,
					Help: "The id of a component of the called script.",
				},
				{
					Name: "property", Label: "Property", Kind: components.CalledProperty, Required: true,
					Help: "The name of one of its properties.",
				},
				{
					Name: "value", Label: "Value", Kind: components.Expression,
					Help: valueHelp + " Leave it empty to fill a list from the items inlet.",
				},
			},
		},
		{
			Name: "keep_going", Label: "Go on after a call fails", Group: loopGroup, Kind: components.Boolean, Variables: true,
			Default: "false",
			Help:    "The run still fails at the end, and Resume repeats only the calls that failed.",
		},
		{
			Name: "parallel", Label: "Calls at once", Group: loopGroup, Kind: components.Integer, Variables: true, Min: 1,
			Help: "At most 64, or 1,000 on workers. Empty is one or, on workers, 100.",
		},
		{
			Name: "workers", Label: "Run on workers", Group: loopGroup, Kind: components.Connection, Needs: connectors.SharesWork,
			Variables: true,
			Help:      "A Temporal connection. The calls are then made by `stevedore worker` processes, with their own connections.",
		},
		{
			Name: "item", Label: "Name each call by", Group: loopGroup, Kind: components.InputColumn,
			Help: "The column that names a call in the log, the counts and the error data. Empty is the first.",
		},
		{
			Name: "items_key", Label: "Match items by", Group: "Advanced", Kind: components.InputColumn,
			Help: "A column of both inlets. Each call then gets only the items that have its row's value there.",
		},
		{
			Name: "max_depth", Label: "Deepest nesting", Group: "Advanced", Kind: components.Integer, Variables: true, Default: "20",
			Min:  1,
			Help: "A run fails once its scripts call one another deeper than this.",
		},
	},
	Variables: []components.Variable{{Name: "call_count", Type: record.Type{Kind: record.Integer}, Help: "The calls that succeeded."}},
	New:       func() components.Step { return &caller{} },
}

const (
	itemsPort = "items"
	loopGroup = "Loop"
	valueHelp = "A column of the input row, a ${variable}, 'text' in quotes, or any expression."
	// deepestNesting stops a runaway script before it uses up the stack or the server's connections.
	deepestNesting = 1000
	mostParallel   = 64
	// mostOnWorkers stays below the activities that Temporal lets one workflow have pending.
	mostOnWorkers = 1000
)

type caller struct {
	Script    string                        `json:"script"`
	Variables []builtinapi.PlannedVariable  `json:"variables"`
	Inject    []builtinapi.PlannedInjection `json:"inject"`
	ItemsKey  string                        `json:"items_key"`
	MaxDepth  int                           `json:"max_depth"`
	KeepGoing bool                          `json:"keep_going"`
	Parallel  int                           `json:"parallel"`
	Item      string                        `json:"item"`
	Workers   string                        `json:"workers"`

	schema            record.Schema
	variables, inject []*expr.Program // nil where a list comes from the items
	items             items
	itemColumn        int
}

var _ builtinapi.Caller = (*caller)(nil)

// StaysInRun implements builtinapi.SelfContained.
func (*caller) StaysInRun() {}

func (c *caller) PlannedCall() builtinapi.PlannedCall {
	return builtinapi.PlannedCall{Script: c.Script, Variables: c.Variables, Inject: c.Inject}
}

func (c *caller) Prepare(_ context.Context, node components.Node) (record.Schema, error) {
	if in := node.Input(script.In); in != nil {
		c.schema = in.Schema()
	}

	for i, variable := range c.Variables {
		program, err := expr.Compile(variable.Value, c.schema, node.Variable)
		if err != nil {
			return nil, components.ErrorInItem("variables", i+1, err)
		}
		c.variables = append(c.variables, program)
	}

	c.inject = make([]*expr.Program, len(c.Inject))
	for i, injection := range c.Inject {
		var err error
		if injection.Value != "" {
			c.inject[i], err = expr.Compile(injection.Value, c.schema, node.Variable)
		} else if node.Input(itemsPort) == nil {
			err = errcode.InvalidProperty.Errorf("give it a value, or link rows to the items inlet")
		}
		if err != nil {
			return nil, components.ErrorInItem("inject", i+1, err)
		}
	}

	if c.MaxDepth > deepestNesting {
		return nil, components.InvalidPropertyf("max_depth", "can be at most %d", deepestNesting)
	}
	if c.Parallel > mostOnWorkers || c.Parallel > mostParallel && c.Workers == "" {
		return nil, components.InvalidPropertyf("parallel", "can be at most %d, or %d on workers", mostParallel, mostOnWorkers)
	}
	if c.Item != "" {
		c.itemColumn = c.schema.Index(c.Item)
	}
	if c.itemColumn < 0 {
		return nil, components.ErrorIn("item", errcode.UnknownColumn.Errorf("the input has no column %q", c.Item))
	}
	if err := c.items.prepare(c.ItemsKey, c.schema, node.Input(itemsPort)); err != nil {
		return nil, components.ErrorIn("items_key", err)
	}

	return nil, nil
}

// Run reads all its input before the first call, so a bad row stops the loop before it starts.
func (c *caller) Run(ctx context.Context, node components.Node) (err error) {
	var succeeded int64
	defer func() { node.SetVariable("call_count", record.IntValue(succeeded)) }()
	if err := c.items.read(ctx, node); err != nil {
		return err
	}

	calls := c.onlyCall(ctx)
	if in := node.Input(script.In); in != nil {
		budget, spill := node.Memory()
		rows := spool.New(c.schema, budget, spill)
		defer rows.Close()
		if err := in.Each(ctx, rows.Push); err != nil {
			return err
		}
		calls = c.callForEach(ctx, rows)
	}

	loop := builtinapi.Loop{Script: c.Script, Parallel: c.Parallel, KeepGoing: c.KeepGoing, Workers: c.Workers}
	succeeded, err = builtinapi.Of(node).RunLoop(ctx, loop, calls)
	return err
}

func (c *caller) onlyCall(ctx context.Context) iter.Seq2[builtinapi.LoopCall, error] {
	return func(yield func(builtinapi.LoopCall, error) bool) {
		row := record.NewBatch(c.schema)
		row.EndRow(record.Origin{}, nil)

		var call builtinapi.LoopCall
		call.Call, call.Err = c.callFor(ctx, row)
		yield(call, nil)
	}
}

func (c *caller) callForEach(ctx context.Context, rows *spool.Queue) iter.Seq2[builtinapi.LoopCall, error] {
	return func(yield func(builtinapi.LoopCall, error) bool) {
		batch, row := record.NewBatch(c.schema), record.NewBatch(c.schema)
		for {
			more, err := rows.Pop(batch)
			if err != nil {
				yield(builtinapi.LoopCall{}, err)
			}
			if !more || err != nil {
				return
			}

			for i, origin := range batch.Origins {
				row.Truncate(0)
				row.AppendRow(batch, i)
				call := builtinapi.LoopCall{Row: &origin, Item: c.itemOf(row)}
				call.Call, call.Err = c.callFor(ctx, row)
				if !yield(call, nil) {
					return
				}
			}
		}
	}
}

// itemOf names a row that has no value in the column by its line.
func (c *caller) itemOf(row *record.Batch) string {
	byLine := fmt.Sprint("line ", row.Origins[0].Line)
	if len(row.Columns) == 0 {
		return byLine
	}
	return cmp.Or(row.Columns[c.itemColumn].Value(0).Text, byLine)
}

func (c *caller) callFor(ctx context.Context, row *record.Batch) (call script.Call, err error) {
	call = script.Call{Script: c.Script, MaxDepth: c.MaxDepth, Variables: map[string]record.Value{}}
	for i, variable := range c.Variables {
		call.Variables[variable.Name], err = valueFor(ctx, c.variables[i], row)
		if err != nil {
			return call, components.ErrorInItem("variables", i+1, err)
		}
	}

	for i, given := range c.Inject {
		injection := script.Injection{Node: given.Node, Property: given.Property}
		if c.inject[i] == nil {
			injection.Items = c.items.of(row)
		} else {
			injection.Value, err = valueFor(ctx, c.inject[i], row)
		}
		if err != nil {
			return call, components.ErrorInItem("inject", i+1, err)
		}
		call.Inject = append(call.Inject, injection)
	}

	return call, nil
}

func valueFor(ctx context.Context, program *expr.Program, row *record.Batch) (record.Value, error) {
	values, failures, err := program.EvalContext(ctx, row, nil)
	if err != nil {
		return record.Value{}, err
	}
	if len(failures) > 0 {
		return record.Value{}, failures[0].Err
	}
	return values.Value(0), nil
}

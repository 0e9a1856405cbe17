package transform

import (
	"cmp"
	"context"
	"slices"

	"stevedore/components"
	"stevedore/connectors/record"
)

const (
	leftPort, rightPort                   = "left", "right"
	leftUnmatchedPort, rightUnmatchedPort = "left_unmatched", "right_unmatched"
)

var joinSpec = components.Spec{
	Type: "join", Title: "Join", Summary: "Pair the rows of two inputs", Icon: "join",
	Help: "Gives a row for each pair of a `left` and a `right` row that match, as JOIN does in SQL. A NULL key matches nothing. " +
		"The inputs need not be sorted, and rows keep the order of the left one. Make the smaller input the right one.",
	Category: components.Transform, HoldsRows: true, Caption: "kind",
	Inputs: []components.Port{{Name: leftPort, Label: "Left", Data: true}, {Name: rightPort, Label: "Right", Data: true}},
	Outputs: []components.Port{
		{Name: outPort, Label: "Joined"},
		{Name: leftUnmatchedPort, Label: "Left rows with no match", Optional: true, RowsOf: leftPort},
		{Name: rightUnmatchedPort, Label: "Right rows with no match", Optional: true, RowsOf: rightPort},
	},
	Keywords: []string{"merge join", "join rows", "inner", "outer", "semi", "anti", "cross", "cartesian", "exists", "tjoin"},
	Properties: []components.Property{
		{
			Name: "kind", Label: "Keep", Kind: components.Choice, Default: "inner", Variables: true,
			Choices: []string{"inner", "left", "right", "full", "semi", "anti", "cross"},
			ChoiceLabels: map[string]string{
				"inner": "Only matches (inner)", "left": "All left rows (left)", "right": "All right rows (right)",
				"full": "All rows of both (full)", "semi": "Left rows with a match (semi)", "anti": "Left rows with none (anti)",
				"cross": "Every pair (cross)",
			},
			Help: "Semi and anti add no columns.",
		},
		{
			Name: "keys", Label: "Match on", Kind: components.List,
			Help: "Every pair must be equal. Each gives one column, under its left name.",
			Fields: []components.Property{
				{
					Name: "left", Label: "Left column", Kind: components.InputColumn, Port: leftPort, Required: true, Variables: true,
					Help: "A column of the left input.",
				},
				{
					Name: "right", Label: "Right column", Kind: components.InputColumn, Port: rightPort, Variables: true,
					Help: "If empty, the one of the same name.",
				},
			},
		},
		{
			Name: "condition", Label: "And where", Kind: components.Expression, Port: leftPort, MorePorts: []string{rightPort},
			Help: "Such as: day BETWEEN starts AND ends. Write left.id or right.id for a name that both inputs have.",
		},
		{
			Name: "expect", Label: "Expect", Kind: components.Choice, Default: "any", Variables: true,
			Choices: []string{"any", "many_to_one", "one_to_many", "one_to_one"},
			ChoiceLabels: map[string]string{
				"any": "Any number of matches", "many_to_one": "Many to one", "one_to_many": "One to many", "one_to_one": "One to one",
			},
			Help: "A left row that breaks this is rejected, and not multiplied.",
		},
		{
			Name: "columns", Label: "Right columns to add", Kind: components.List,
			Help: "If empty, all but the keys.",
			Fields: []components.Property{
				{
					Name: "column", Label: "Right column", Kind: components.InputColumn, Port: rightPort, Required: true, Variables: true,
					Help: "The column to add.",
				},
				{Name: "as", Label: "Name", Kind: components.Text, Variables: true, Help: "Its name in the output, if that is to differ."},
			},
		},
		{
			Name: "right_prefix", Label: "Prefix for names that clash", Kind: components.Text, Variables: true,
			Help: "Such as right_. It goes before each right column whose name the left input has too.",
		},
		allowPartialInputProperty,
	},
	New: func() components.Step { return &join{} },
}

type join struct {
	Kind        string        `json:"kind"`
	Keys        []joinKey     `json:"keys"`
	Condition   string        `json:"condition"`
	Expect      string        `json:"expect"`
	Columns     []addedColumn `json:"columns"`
	RightPrefix string        `json:"right_prefix"`
	partialInput

	left, right record.Schema
	// probed are the left columns that decide what matches. leftKey and the condition refer to their places in this list.
	probed            []int
	leftKey, rightKey matchKey
	condition         *joinCondition // may be nil
	layout            joinLayout
}

type joinKey struct {
	Left  string `json:"left"`
	Right string `json:"right"`
}

func (k joinKey) rightName() string { return cmp.Or(k.Right, k.Left) }

func (j *join) addsColumns() bool { return j.Kind != "semi" && j.Kind != "anti" }

func (j *join) keepsUnmatchedLeft() bool {
	return j.Kind == "left" || j.Kind == "full" || j.Kind == "anti"
}

func (j *join) keepsUnmatchedRight() bool { return j.Kind == "right" || j.Kind == "full" }

// expectsOneRight tells whether a left row may have only one match.
func (j *join) expectsOneRight() bool {
	return j.addsColumns() && (j.Expect == "many_to_one" || j.Expect == "one_to_one")
}

// expectsOneLeft tells whether a right row may have only one match.
func (j *join) expectsOneLeft() bool {
	return j.addsColumns() && (j.Expect == "one_to_many" || j.Expect == "one_to_one")
}

// isSettledBy tells whether more matches than these could not change what becomes of a left row.
func (j *join) isSettledBy(matches int) bool {
	return !j.addsColumns() && matches > 0 || j.expectsOneRight() && matches > 1
}

func (j *join) Prepare(_ context.Context, node components.Node) (_ record.Schema, err error) {
	j.left = node.Input(leftPort).Schema()
	j.right = node.Input(rightPort).Schema()
	switch {
	case j.Kind == "cross" && len(j.Keys) > 0:
		return nil, components.InvalidPropertyf("keys", "a cross join pairs every row, so it takes none; remove them, or change kind")
	case j.Kind != "cross" && len(j.Keys) == 0 && j.Condition == "":
		return nil, components.InvalidPropertyf("keys", "add the columns to match on, or a condition. To pair every row, set kind to cross")
	}

	if err := j.checkWatermarks(node); err != nil {
		return nil, err
	}

	j.leftKey.rounds = true
	j.rightKey.rounds = true
	for i, key := range j.Keys {
		if err := j.addKey(key); err != nil {
			return nil, components.ErrorInItem("keys", i+1, err)
		}
	}

	if j.Condition != "" {
		j.condition, err = j.compileCondition(node)
		if err != nil {
			return nil, components.ErrorIn("condition", err)
		}
	}

	j.layout, err = j.layOut(j.left, j.right)
	return j.layout.schema, err
}

func (j *join) addKey(key joinKey) error {
	left, err := components.FindColumn(j.left, key.Left)
	if err != nil {
		return err
	}

	right, err := components.FindColumn(j.right, key.rightName())
	if err != nil {
		return err
	}

	return addKeyPair(&j.leftKey, &j.rightKey, j.probe(left), right, j.left[left], j.right[right])
}

// probe returns a left column's place among the probed ones, to which it is added if need be.
func (j *join) probe(column int) int {
	if !slices.Contains(j.probed, column) {
		j.probed = append(j.probed, column)
	}
	return slices.Index(j.probed, column)
}

func (j *join) Run(ctx context.Context, node components.Node) error {
	run := &joinRun{join: j, node: node, output: newJoinOutput(j, node), table: newRightTable(j)}
	defer run.close()
	return explainLimit(node, run.run(ctx))
}

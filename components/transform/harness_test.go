package transform_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/components/componenttest"
	"stevedore/connectors/record"
)

func rowsOf(columns string, rows ...string) componenttest.Input {
	return componenttest.Rows(columns, rows...)
}

func referenceOf(columns string, rows ...string) componenttest.Input {
	return componenttest.Input{Port: "reference", Columns: columns, Rows: rows}
}

// testCase is a transform and its inputs, in a script whose variable "two" is 2.
type testCase componenttest.Case

func newCase(kind, properties string, inputs ...componenttest.Input) testCase {
	return testCase{Type: kind, Properties: properties, Inputs: inputs, Variables: map[string]record.Value{"two": record.IntValue(2)}}
}

func (c testCase) attempt(t *testing.T) componenttest.Result {
	t.Helper()
	return componenttest.New(t).Run(componenttest.Case(c))
}

// run requires success, which the engine grants only if every row is accounted for.
func (c testCase) run(t *testing.T) componenttest.Result {
	t.Helper()
	result := c.attempt(t)
	require.Empty(t, result.Failure)
	return result
}

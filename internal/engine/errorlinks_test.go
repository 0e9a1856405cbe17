package engine_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors/errcode"
	"stevedore/internal/engine"
	"stevedore/internal/testkit/scripttest"
)

func TestAnErrorsPortThatCanGetNoRowsIsPointedOut(t *testing.T) {
	type settings = map[string]string
	for _, c := range []struct {
		target, from string
		fix          settings
	}{
		{`"create": true`, "load", settings{"max_errors": "-1"}},
		{`"create": true`, "read", settings{"max_errors": "-1"}},
		{`"on_error": "stop", "max_errors": 5`, "load", settings{"on_error": "route"}},
		{`"max_errors": 5`, "load", nil},
		{`"over_limit": "proceed"`, "read", nil},
	} {
		f := scripttest.New(t)
		f.Write("in.csv", "n\n1\n")
		nodes := []string{read("read", "in.csv"), load("load", "t", c.target), write("bad", "bad.csv")}
		s := f.Parse(scriptOf("", nodes, "read > load", c.from+".errors > bad"))

		var fix settings
		for _, problem := range f.Engine().Describe(t.Context(), s, false).Problems {
			if errors.Is(problem.Err, engine.ErrNoRejectAllowed) {
				require.True(t, problem.Warning)
				require.Equal(t, "load", problem.Node)
				fix = errcode.AnswersOf(problem.Err)[0].Properties
				require.Contains(t, fix, problem.Property)
			}
		}
		require.Equal(t, c.fix, fix, c.target)
	}
}

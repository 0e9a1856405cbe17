package engine_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
)

func TestACancelEndsEveryNodeThatIsInAnEndlessExpression(t *testing.T) {
	const endless = `"regexp_count(repeat('a', 10000000), 'a*b|a') > 0"`
	f := withInputs(t)
	called(f, "inner.json", scriptOf(`"variables": [{"name": "v"}]`, []string{mark("m")}))
	transform := func(componentType, properties string) string {
		return scriptOf("", []string{read("r", "in.csv"), node("n", componentType, properties), write("w", "out.csv")}, "r > n", "n > w")
	}
	for _, document := range []string{
		transform("mapper", `"columns": [{"name": "v", "expr": `+endless+`}]`),
		transform("filter", `"condition": `+endless),
		transform("validate", `"rules": [{"condition": `+endless+`}]`),
		scriptOf("", []string{node("n", "if", `"condition": `+endless)}),
		scriptOf(`"variables": [{"name": "v"}]`,
			[]string{node("n", "variables.set", `"variables": [{"name": "v", "value": `+endless+`}]`)}),
		scriptOf("", []string{node("n", "script.run", `"script": "inner.json", "variables": [{"name": "v", "value": `+endless+`}]`)}),
	} {
		ctx, cancel := context.WithCancel(t.Context())
		options := engine.RunOptions{BeforeStage: func(context.Context, []string) { time.AfterFunc(50*time.Millisecond, cancel) }}
		require.Equal(t, runreport.Cancelled, f.Engine().NewRun(f.Parse(document), options).Execute(ctx).Status, document)
		cancel()
	}
}

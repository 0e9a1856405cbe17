package script

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/connectors/errcode"
	"stevedore/internal/testkit/testvalues"
)

func TestAScriptSurvivesBeingSaved(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := func() string { return testvalues.Text().Draw(t, "text") }
		s := New(text())
		s.Variables = []Variable{{Name: text(), Default: Text(text())}}
		s.Nodes = []Node{{ID: text(), Type: "from.the.future", Comment: text(), Properties: map[string]json.RawMessage{
			text(): Text(text()),
			"n":    []byte("1.000000000000000000001"),
		}}}
		s.Links = []Link{{From: text(), To: text(), Held: true}}
		s.Layout = map[string][2]float64{text(): {1.5, -2}}
		reopened, err := Parse(s.JSON())
		require.NoError(t, err)
		require.Equal(t, s, reopened)
	})
}

func TestOneChangeChangesOneLine(t *testing.T) {
	s := New("Orders")
	s.Nodes = []Node{{ID: "a", Type: "log"}}
	s.Layout = map[string][2]float64{"a": {0, 0}}
	s.Nodes[0].Set("level", Text("info"))
	s.Nodes[0].Set("message", Text("hello"))
	for _, change := range []func(){func() { s.Nodes[0].Set("level", Text("warn")) }, func() { s.Layout["a"] = [2]float64{8, 16} }} {
		before := strings.Split(string(s.JSON()), "\n")
		change()
		changed := 0
		for i, line := range strings.Split(string(s.JSON()), "\n") {
			if line != before[i] {
				changed++
			}
		}
		require.Equal(t, 1, changed)
	}
}

func lineOf(t *testing.T, document string) int {
	_, err := Parse([]byte(document))
	syntax, ok := errors.AsType[*SyntaxError](err)
	require.True(t, ok, "%v", err)
	return syntax.Line
}

func TestAFaultIsReportedAtItsLine(t *testing.T) {
	require.Equal(t, 3, lineOf(t, "{\"format\": 1,\n\"name\": \"x\"\n\"nodes\": []}"))
	require.Equal(t, 2, lineOf(t, "{\"format\": 1,\n\"nodes\": 5}"))
	require.Equal(t, 3, lineOf(t, "{\"format\": 1,\n\n\"nodez\": []}"))
}

func TestANewerScriptIsRefused(t *testing.T) {
	_, err := Parse([]byte(`{"format": 3, "novelty": true}`))
	require.True(t, errcode.NewerFormat.Is(err))
}

func TestACloudKeyIsMaskedAndNeverStorable(t *testing.T) {
	withCommand := func(command, keyDefault string) *Script {
		s := New("Copy")
		s.Nodes = []Node{{ID: "copy"}}
		s.Variables = []Variable{{Name: "cipher", Default: Text(keyDefault)}}
		s.Nodes[0].Set("command", Text("COPY t FROM 's3://b/k' "+command))
		return s
	}
	for _, s := range []*Script{
		withCommand("SECRET_ACCESS_KEY\n'hush'", ""),
		withCommand("session_token /* old */ AS 'hush'", ""),
		withCommand("Master_Symmetric_Key 'hush'", ""),
		withCommand("CREDENTIALS 'aws_access_key_id=AKIA;aws_secret_access_key=hush/+;token=hush=='", ""),
		withCommand("CREDENTIALS 'token=hush;aws_iam_role=r'", ""),
		withCommand("SECRET_ACCESS_KEY '${cipher}'", "hush"),
		withCommand("SECRET_ACCESS_KEY ${cipher}", "hush"),
		withCommand("CREDENTIALS '${cipher}'", "aws_secret_access_key=hush"),
	} {
		require.ErrorContains(t, s.CheckStorable(), "${env:NAME}", "%s", s.JSON())
		require.NotContains(t, string(s.Masked().JSON()), "hush")
		require.NoError(t, s.Masked().CheckStorable())
	}

	for _, s := range []*Script{
		withCommand("SECRET_ACCESS_KEY '${env:KEY}'", "plain"), withCommand("SECRET_ACCESS_KEY '${cipher}'", "${env:KEY}"),
		withCommand("; select 1 where session_token = 'abc' or query = 'token=abc'", ""),
	} {
		require.NoError(t, s.CheckStorable(), "%s", s.JSON())
	}
}

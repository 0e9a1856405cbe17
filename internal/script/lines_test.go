package script

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/internal/base/rawjson"
)

func TestEachLineOfSQLIsALineOfTheFile(t *testing.T) {
	s := New("Tidy")
	s.Nodes = []Node{{ID: "a", Type: "sql", Properties: map[string]json.RawMessage{"sql": Text("select 1\nfrom t\n")}}}
	require.Contains(t, string(s.Readable()), `"format": 2`)
	require.Contains(t, string(s.Readable()),
		"\"sql\": {\"lines\": [\n          \"select 1\",\n          \"from t\",\n          \"\"\n        ]}")
	require.Contains(t, string(s.JSON()), `"format": 1`)

	s.Nodes[0].Set("sql", Text("select 1"))
	require.Equal(t, string(s.JSON()), string(s.Readable()), "a script that needs no lines stays in format 1")
}

func TestEveryTextSurvivesBeingWrittenAsLines(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"\n", "\r\n", `\n`, `"`, "lines", " ", "é", "<", "\u2028", "\t"})
	text := rapid.Map(rapid.SliceOfN(pieces, 0, 5), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		draw := func() string { return text.Draw(t, "text") }
		s := New("Any")
		s.Variables = []Variable{{Name: "v", Default: Text(draw())}}
		s.Sources = []Source{{Name: "s", Schemas: []DataSchema{{Options: map[string]json.RawMessage{"query": Text(draw())}}}}}
		s.Nodes = []Node{{ID: "a", Properties: map[string]json.RawMessage{
			"text":     Text(draw()),
			"computed": rawjson.Encode(map[string]string{"expr": draw()}),
			"items":    rawjson.Encode([]map[string]string{{"expr": draw(), "lines": draw()}}),
			"own":      rawjson.Encode([]map[string][]string{{"lines": {draw(), draw()}}}), // an item that only looks like a text
			"texts":    Texts([]string{draw()}),
		}}}

		for _, written := range [][]byte{s.Readable(), s.Mergeable("schema.json")} {
			read, err := Parse(written)
			require.NoError(t, err)
			require.Equal(t, string(s.JSON()), string(read.JSON()))
		}

		source, err := ParseSource(s.Sources[0].Readable())
		require.NoError(t, err)
		require.Equal(t, s.Sources[0], source)
	})
}

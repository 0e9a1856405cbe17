package template_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "stevedore/internal/testkit/testseed"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/expr/template"
)

func TestParseSplitsTextAndReferences(t *testing.T) {
	for text, want := range map[string][]template.Part{
		"":                     nil,
		"costs $5 {net}":       {{Text: "costs $5 {net}"}},
		"in/${day}.csv":        {{Text: "in/"}, {Name: "day"}, {Text: ".csv"}},
		"${a}${load.count}":    {{Name: "a"}, {Name: "load.count"}},
		"${t:ident} ${w:raw}":  {{Name: "t", Style: template.AsIdent}, {Text: " "}, {Name: "w", Style: template.AsRaw}},
		"${env:HOME}":          {{Name: "env:HOME"}},
		"${env:TABLE:ident}":   {{Name: "env:TABLE", Style: template.AsIdent}},
		"${env:raw}":           {{Name: "env:raw"}}, // an environment variable may be named like a style
		"${:raw}":              {{Name: ":raw"}},
		"a$${literal}${value}": {{Text: "a${"}, {Text: "literal}"}, {Name: "value"}},
	} {
		parts, err := template.Parse(text)
		require.NoError(t, err, text)
		require.Equal(t, want, parts, text)
	}
}

func TestAReferenceNeedsANameAndAnEnd(t *testing.T) {
	for _, text := range []string{"${", "${}", "a ${day", "${day} ${"} {
		_, err := template.Parse(text)
		require.True(t, errcode.InvalidVariable.Is(err), text)

		_, err = template.Expand(text, lookup)
		require.True(t, errcode.InvalidVariable.Is(err), text)
	}
}

var errUnknown = errors.New("unknown variable")

func lookup(name string) (record.Value, error) {
	switch name {
	case "day":
		return record.TextValue("Monday"), nil
	case "nested":
		return record.TextValue("${day}"), nil
	case "null":
		return record.Value{Null: true}, nil
	}
	return record.Value{}, errUnknown
}

func TestExpandReplacesEachReferenceOnce(t *testing.T) {
	expanded, err := template.Expand("${day}|${day:raw}|${null}|${nested}|$${day}", lookup)
	require.NoError(t, err)
	require.Equal(t, "Monday|Monday||${day}|${day}", expanded)

	expanded, err = template.Expand("${day} ${other}", lookup)
	require.ErrorIs(t, err, errUnknown)
	require.Empty(t, expanded)
}

func TestEscapedTextExpandsToItself(t *testing.T) {
	piece := rapid.SampledFrom([]string{"$", "{", "}", "${", "$${", "day", " "})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), "")
		expanded, err := template.Expand(template.Escape(text), lookup)
		require.NoError(t, err)
		require.Equal(t, text, expanded)
	})
}

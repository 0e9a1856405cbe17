package resolve_test

import (
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "stevedore/internal/testkit/testseed"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/script"
	"stevedore/internal/secret"
)

var declared = []components.Property{
	{Name: "path", Label: "Path", Kind: components.Text, Required: true, Variables: true},
	{Name: "count", Kind: components.Integer, Default: "4", Variables: true},
	{Name: "mode", Kind: components.Choice, Choices: []string{"append", "replace"}},
	{Name: "key", Kind: components.Names},
}

func newScope(t require.TestingT, variables string, fromUser map[string]string) *resolve.Scope {
	s, err := script.Parse([]byte(`{"format": 1, "nodes": [], "variables": [` + variables + `]}`))
	require.NoError(t, err)
	scope, err := resolve.NewScope(resolve.ScopeOptions{
		Script:   s,
		Given:    resolve.TextValues(fromUser),
		FromUser: fromUser,
		Secrets:  &secret.Redactor{},
		Started:  time.Date(2026, 3, 1, 2, 0, 0, 0, time.UTC),
	})
	require.NoError(t, err)
	return scope
}

func resolveObject(t *testing.T, mode resolve.Mode, written string) (string, error) {
	var properties resolve.Properties
	require.NoError(t, json.Unmarshal([]byte(written), &properties))
	resolver := resolve.Resolver{Mode: mode, Lookup: newScope(t, `{"name": "unset"}`, nil).Lookup}
	resolved, errs := resolver.Object(declared, properties)
	encoded, err := json.Marshal(resolved)
	require.NoError(t, err)
	return string(encoded), errors.Join(errs...)
}

func TestPropertiesResolveToOneFormHoweverTheyAreWritten(t *testing.T) {
	resolved, err := resolveObject(t, resolve.Final, `{"path": "in-${bizdate}.csv", "mode": "Replace", "key": "a, b"}`)
	require.NoError(t, err)
	require.JSONEq(t, `{"path": "in-20260228.csv", "count": 4, "mode": "replace", "key": ["a", "b"]}`, resolved)

	_, err = resolveObject(t, resolve.Final, `{"count": "many", "colour": 1}`)
	for _, text := range []string{"path: Path is required", `count: "many" is not a whole number`, `no property "colour"`} {
		require.ErrorContains(t, err, text)
	}
}

func TestTheModeSaysWhichValuesAreKnown(t *testing.T) {
	const written = `{"path": "${today}", "count": "${unset}"}`
	resolved, err := resolveObject(t, resolve.Provisional, written)
	require.ErrorIs(t, err, resolve.ErrNotYetKnown)
	require.JSONEq(t, `{"path": "2026-03-01"}`, resolved)

	resolved, err = resolveObject(t, resolve.Static, written)
	require.NoError(t, err)
	require.JSONEq(t, `{}`, resolved)
}

func TestAssignedVariablesComeBackFromTheirSavedForm(t *testing.T) {
	const variables = `{"name": "text"}, {"name": "number", "type": "integer", "default": "1"}`
	rapid.Check(t, func(t *rapid.T) {
		values := map[string]record.Value{
			"text":   record.TextValue(rapid.StringMatching(`[a-z ${}"\\]{0,12}`).Draw(t, "text")),
			"number": record.IntValue(rapid.Int64().Draw(t, "number")),
		}
		before := newScope(t, variables, nil)
		after := newScope(t, variables, nil)
		for name, value := range values {
			require.NoError(t, before.Assign(name, value))
		}

		resolve.SaveAssigned(before, nil).Restore(after)
		for name, value := range values {
			require.Equal(t, value, after.Shown(name))
		}
	})
}

func TestASecretIsNeverSavedAndMustBeGivenAgain(t *testing.T) {
	const variables = `{"name": "token", "secret": true, "default": "${env:STEVEDORE_TEST_TOKEN}"}`
	t.Setenv("STEVEDORE_TEST_TOKEN", "from-the-default")
	given := map[string]string{"token": "correct-horse"}
	saved := resolve.SaveAllButDefaults(newScope(t, variables, given))
	require.Equal(t, secret.Mask, *saved["token"])

	without := newScope(t, variables, nil)
	saved.Restore(without)
	_, err := without.Lookup("token")
	require.Equal(t, errcode.SecretNotKept, errcode.Of(err))

	with := newScope(t, variables, given)
	saved.Restore(with)
	value, err := with.Lookup("token")
	require.NoError(t, err)
	require.Equal(t, "correct-horse", value.Text)
}

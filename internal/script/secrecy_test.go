package script

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func parseMembers(t *testing.T, members string) *Script {
	s, err := Parse([]byte(`{"format": 1, "name": "S", ` + members + `}`))
	require.NoError(t, err)
	return s
}

func TestALiteralSecretIsMaskedAndNeverStorable(t *testing.T) {
	for _, c := range []struct{ members, complaint string }{
		{`"variables": [{"name": "db_password", "default": "hush97531"}]`, "S holds a value for the secret variable db_password"},
		{`"variables": [{"name": "pin", "secret": true, "type": "integer", "default": 97531}]`, "secret variable pin"},
		{`"variables": [{"name": "token", "default": {"expr": "'97531'"}}]`, "secret variable token"},
		{`"variables": [{"name": "token", "default": "$${97531}"}]`, "secret variable token"},
		{`"variables": [{"name": "url", "default": "ftp://ann:x97531@host"}]`, "a variable or a comment holds a password"},
		{`"variables": [{"name": "a", "comment": "ftp://ann:x97531@host"}]`, "a variable or a comment holds a password"},
		{
			`"nodes": [{"id": "a", "properties": {"variables": [{"name": "pw", "value": "'97531'"}]}}]`,
			"the node a holds a value for the secret variable pw",
		},
		{`"nodes": [{"id": "a", "properties": {"variables": [{"name": "pw", "value": 97531}]}}]`, "secret variable pw"},
		{`"nodes": [{"id": "a", "properties": {"environment": [{"name": "PGPASSWORD", "value": "x97531"}]}}]`, "variable PGPASSWORD"},
		{`"nodes": [{"id": "a", "properties": {"environment": [{"name": "TOKEN", "value": {"expr": "'97531'"}}]}}]`, "variable TOKEN"},
		{`"nodes": [{"id": "a", "properties": {"sql": "alter user a identified by x97531"}}]`, "the node a holds a password"},
		{`"nodes": [{"id": "a", "properties": {"more_paths": ["s3://key:x97531@bucket/a"]}}]`, "the node a holds a password"},
		{
			`"sources": [{"name": "shop", "location": "s3://key:x97531@bucket", "schemas": [{"name": "orders"}]}]`,
			"the data source shop holds a secret",
		},
	} {
		s := parseMembers(t, c.members)
		before := string(s.JSON())
		require.ErrorContains(t, s.CheckStorable(), c.complaint)
		require.NotContains(t, string(s.Masked().JSON()), "97531")
		require.NoError(t, s.Masked().CheckStorable())
		require.Equal(t, before, string(s.JSON()), "masking leaves the original alone")
	}
}

func TestAScriptWithNoTypedSecretIsStoredAsItIs(t *testing.T) {
	for _, members := range []string{
		`"variables": [{"name": "sort_key", "secret": false, "default": "id"},
			{"name": "password", "required": true}, {"name": "pw", "default": null}]`,
		`"variables": [{"name": "token", "default": "Bearer ${env:TOKEN}"},
			{"name": "date_key", "default": {"expr": "to_char(${today}, 'YYYYMMDD')"}}]`,
		`"nodes": [{"id": "a", "properties": {"environment": [{"name": "TOKEN", "value": "${env:T}"}, {"name": "TZ", "value": "UTC"}]}}]`,
		`"nodes": [{"id": "a", "properties": {"variables": [{"name": "pw", "value": "${other}"}, {"name": "day", "value": "'monday'"}]}}]`,
	} {
		s := parseMembers(t, members)
		require.NoError(t, s.CheckStorable())
		require.Equal(t, string(s.JSON()), string(s.Masked().JSON()))
	}
	require.Contains(t, string(parseMembers(t, `"variables": [{"name": "sort_key", "secret": false}]`).JSON()), `"secret": false`)
}

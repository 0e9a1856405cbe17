package scriptfile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors/errcode"
	"stevedore/internal/script"
	"stevedore/internal/script/scriptfile"
)

func TestAFileMayHoldAScriptOrAJob(t *testing.T) {
	const byteOrderMark = "\ufeff"
	path := filepath.Join(t.TempDir(), "s.json")
	read := func(contents string) *script.Script {
		require.NoError(t, os.WriteFile(path, []byte(byteOrderMark+contents), 0o600))
		s, err := scriptfile.Read(path)
		require.NoError(t, err)
		require.Equal(t, path, s.Path)
		return s
	}

	own := read(`{"format": 1, "nodes": [{"id": "a", "type": "log", "properties": {"steps": 1}}]}`)
	require.Equal(t, "log", own.Nodes[0].Type)
	require.Empty(t, own.Warnings)

	imported := read(`{"stepType": "redshift", "category": "reader", "parameter": {"fetchSize": 1}}`)
	require.Equal(t, "redshift.read", imported.Nodes[0].Type)
	require.Equal(t, []string{`reader: the parameter "fetchSize" is left out`}, imported.Warnings)

	_, err := scriptfile.Read(path + ".missing")
	require.True(t, errcode.ScriptNotFound.Is(err))
}

func TestOnlyAJobMayHaveComments(t *testing.T) {
	_, _, err := scriptfile.Parse([]byte("{\"format\": 1,\n// why\n\"nodes\": [{\"properties\": {\"steps\": 1}}]}"))
	require.ErrorContains(t, err, "line 2")
}

func TestAnOversizedDocumentIsRefused(t *testing.T) {
	for _, document := range []string{strings.Repeat(" ", script.MaxBytes+1), `{"steps": ` + strings.Repeat("[", 100_000)} {
		_, _, err := scriptfile.Parse([]byte(document))
		require.True(t, errcode.InvalidScript.Is(err))
	}
}

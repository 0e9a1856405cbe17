package file_test

import (
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/testkit/scripttest"
)

func TestAFileThatChangesWhileItIsReadLoadsNothing(t *testing.T) {
	const rows = 400_000 // more than is read ahead of the first reject
	old := "id,v\nx,bad\n" + strings.Repeat("1,old\n", rows)
	overwrite := func(path string) error {
		return os.WriteFile(path, []byte(strings.ReplaceAll(old, "old", "new")), 0o600)
	}
	for name, change := range map[string]func(path string) error{
		"grows":       func(path string) error { return os.WriteFile(path, []byte(old+"2,new\n"), 0o600) },
		"shrinks":     func(path string) error { return os.Truncate(path, int64(len(old)-len("1,old\n"))) },
		"overwritten": overwrite,
		"overwritten with its time kept": func(path string) error {
			before, err := os.Stat(path)
			require.NoError(t, err)
			require.NoError(t, overwrite(path))
			return os.Chtimes(path, before.ModTime(), before.ModTime())
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := scripttest.New(t)
			f.Exec("create table t (id integer, v text)")
			f.Write("in.csv", old)
			changeOnce := sync.OnceValue(func() error { return change(f.Path("in.csv")) })
			report := f.Engine().NewRun(f.Parse(scripttest.Loading(`"max_errors": 1`)), engine.RunOptions{
				OnReject: func(record.Reject) error { return changeOnce() },
			}).Execute(t.Context())
			require.Equal(t, "file_changed", scripttest.Result{Report: report}.FailureType())
			require.Equal(t, "0", f.Exec("select count(*) from t"))
		})
	}
}

package atomicfile

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestALongFileAppearsWholeAndOnlyOnCommit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "long.csv")
	f, err := Create(path)
	require.NoError(t, err)
	defer f.Discard()
	var written []byte
	for i := range byte(20) {
		block := bytes.Repeat([]byte{i}, 1<<20)
		_, err := f.Write(block)
		require.NoError(t, err)
		written = append(written, block...)
	}

	require.NoError(t, f.Flush())
	require.NoFileExists(t, path)

	require.NoError(t, f.Commit())
	found, err := os.ReadFile(path)
	require.NoError(t, err)
	require.True(t, bytes.Equal(written, found))
}

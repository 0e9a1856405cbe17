package tempfile_test

import (
	"io"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/base/tempfile"
)

func TestAnOpenFileKeepsItsBytesAndHasNoName(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	file, err := tempfile.New("test")
	require.NoError(t, err)
	defer file.Close()

	_, err = file.WriteString("rows")
	require.NoError(t, err)
	kept, err := io.ReadAll(io.NewSectionReader(file, 0, 4))
	require.NoError(t, err)
	require.Equal(t, "rows", string(kept))

	names, err := os.ReadDir(folder)
	require.NoError(t, err)
	require.Empty(t, names)
}

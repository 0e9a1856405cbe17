package file

import (
	"bufio"
	"bytes"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/formats"
)

func TestBytesAddedAfterTheEndWasReadAreNotHashed(t *testing.T) {
	growing := bytes.NewBufferString("2,hel")
	p := &pass{hash: newChecksum()}
	s := source{compression: formats.Uncompressed, open: func() (io.ReadCloser, error) { return io.NopCloser(growing), nil }}
	require.NoError(t, s.withBytes(p, func(contents *bufio.Reader) error {
		_, err := io.ReadAll(contents)
		growing.WriteString("lo\n")
		return err
	}))
	require.EqualValues(t, len("2,hel"), p.size)
}

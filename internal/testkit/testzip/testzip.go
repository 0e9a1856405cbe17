// Package testzip makes zip archives for tests.
package testzip

import (
	"archive/zip"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Of returns an archive of pairs of a name and contents. They are stored as they are, so that a test can damage them.
func Of(t testing.TB, namesAndContents ...string) string {
	var out strings.Builder
	archive := zip.NewWriter(&out)
	for pair := range slices.Chunk(namesAndContents, 2) {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: pair[0], Method: zip.Store})
		require.NoError(t, err)
		_, err = member.Write([]byte(pair[1]))
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return out.String()
}

// OfHeaders returns an archive whose members claim what their headers say, and hold nothing.
func OfHeaders(t testing.TB, headers ...zip.FileHeader) string {
	var out strings.Builder
	archive := zip.NewWriter(&out)
	for _, header := range headers {
		_, err := archive.CreateRaw(&header)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return out.String()
}

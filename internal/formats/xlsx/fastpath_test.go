package xlsx

import (
	"encoding/xml"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "stevedore/internal/testkit/testseed"
)

func TestAPlainCellIsReadAsTheDecoderReadsIt(t *testing.T) {
	const text = `(1|\.5|a| |é|_|x|_x0041_|&amp;|\]\]>|\r|"|\x{FFFE}){0,3}`
	cells := rapid.StringMatching(`<c( r="(B7|&#66;7)")?( s="1")?( t="(s|inlineStr)")?( s="2")?>(<f>1</f>)?(<v>` + text +
		`</v>|<is><t>` + text + `</t></is>)</c>`)
	afterRow := func(t *rapid.T, cell string) *sheet {
		s := &sheet{tokens: newTokens(io.NopCloser(strings.NewReader("<row>" + cell + "</row>")))}
		_, err := s.nextToken()
		require.NoError(t, err)
		return s
	}
	taken := 0
	rapid.Check(t, func(t *rapid.T) {
		for _, cell := range rapid.SliceOfN(cells, 20, 20).Draw(t, "cells") {
			quick, careful := afterRow(t, cell), afterRow(t, cell)
			got, ok := quick.takePlainCell()
			if !ok {
				continue
			}

			taken++
			start, _ := careful.nextToken()
			want, err := careful.decodeCell(start.(xml.StartElement))
			require.NoError(t, err, cell)
			require.Equal(t, string(want.value), string(got.value), cell)
			want.value = got.value
			require.Equal(t, want, got, cell)
			next, _ := quick.nextToken()
			require.Equal(t, xml.EndElement{Name: xml.Name{Local: "row"}}, next)
		}
	})
	require.Positive(t, taken)
}

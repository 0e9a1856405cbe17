package extrarows

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/internal/formats"
	"stevedore/internal/formats/delimited"
	"stevedore/internal/formats/headerline"
	_ "stevedore/internal/testkit/testseed"
)

// transcript is a sink that notes each row, and counts those that came in blocks.
type transcript struct {
	rows     []string
	inBlocks int
}

func (s *transcript) Row(row *formats.Row) error {
	s.rows = append(s.rows, fmt.Sprint(row.Line, " ", string(row.Raw), " ", row.Fault))
	return nil
}

func (s *transcript) Block(block *formats.Block) error {
	s.inBlocks += block.Len()
	return formats.RowSink(s.Row).Block(block)
}

func (*transcript) End() error { return nil }

// rowsOnly hides a reader's NextBlock.
type rowsOnly struct{ formats.Reader }

// filtered ends the transcript with the error, and with the lines that were left out.
func filtered(t *rapid.T, text, policy string, byBlocks bool) *transcript {
	shape := delimited.Shape{Dialect: delimited.Dialect{Delimiter: ",", Quote: '"'}}
	layout, err := delimited.FindLayout([]byte(text), shape, "", headerline.Options{Header: true, SkipLines: new(0)})
	require.NoError(t, err)
	reader, err := layout.NewReader(strings.NewReader(text))
	require.NoError(t, err)
	if !byBlocks {
		reader = rowsOnly{reader}
	}
	result := &transcript{}
	err = formats.Copy(NewFilter(result, Options{Head: layout.Head, Policy: policy, Omitted: reader.Omitted()}), reader)
	result.rows = append(result.rows, fmt.Sprint(err), fmt.Sprint(reader.Omitted().Lines))
	return result
}

// drawReport draws runs of data, each followed by a line that may be no data.
func drawReport(t *rapid.T) string {
	const header = "name,count,amount\n"
	report := header
	for run := range rapid.IntRange(2, 6).Draw(t, "runs") {
		rows := rapid.IntRange(1, 60).Draw(t, "rows")
		if run == 0 {
			rows += headerline.SampleSize // the first rows never go in blocks
		}

		counts, cents := 0, 0
		seed := rapid.IntRange(1, 1000).Draw(t, "values")
		for row := range rows {
			count, amount := (seed+row*row)%97, seed*(row+7)%99_991
			report += fmt.Sprintf("item %d,%d,%d.%02d\n", row, count, amount/100, amount%100)
			counts += count
			cents += amount
		}

		sums := fmt.Sprintf(",%d,%d.%02d\n", counts, cents/100, cents%100)
		report += rapid.SampledFrom([]string{
			"Total" + sums, sums, "other" + sums, "Total,1,2.00\n", header, "Source: a survey,,\n", "----,----,----\n", "\n", "a,b\n", "",
		}).Draw(t, "last line")
	}

	return report
}

func TestBlocksAreFilteredAsSingleRowsAre(t *testing.T) {
	inBlocks := 0
	rapid.Check(t, func(t *rapid.T) {
		report := drawReport(t)
		policy := rapid.SampledFrom([]string{Auto, Skip, Keep}).Draw(t, "policy")
		got := filtered(t, report, policy, true)
		require.Equal(t, filtered(t, report, policy, false).rows, got.rows)
		inBlocks += got.inBlocks
	})
	require.Positive(t, inBlocks)
}

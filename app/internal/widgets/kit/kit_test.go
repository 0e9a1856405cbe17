package kit

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"fyne.io/fyne/v2"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "stevedore/internal/testkit/testseed"

	"stevedore/app/internal/background"
	"stevedore/app/internal/uitest"
	"stevedore/canvas/draw"
)

func TestGridTellsNullFromEmptyText(t *testing.T) {
	ui := uitest.New(t)
	grid := NewGrid()
	ui.Show(grid)
	grid.SetRows(Headings("v"), [][]Cell{{Value(nil)}, {Value(new(""))}, {Value(new("a\nb"))}}, "")
	require.Equal(t, "NULL empty a↵b v", ui.Text())
}

func TestGridReachesTheLastOfMillionsOfRowsByFetchingFewPages(t *testing.T) {
	ui := uitest.New(t)
	grid := NewGrid()
	ui.Show(grid)
	var fetched atomic.Int64
	pager := background.Pager[int]{OnPage: func(error) { grid.Refresh() }}
	pager.Fetch = func(_ context.Context, offset, limit int) (page []int, _ error) {
		fetched.Add(int64(limit))
		for i := range limit {
			page = append(page, offset+i)
		}
		return page, nil
	}
	grid.SetSource(Headings("n", "last"), 50_000_001, func(row int) []Cell {
		if n, ok := pager.At(row); ok {
			return []Cell{{Text: "row " + strconv.Itoa(n)}}
		}
		return nil
	})
	ui.Click("row 3")
	require.Equal(t, 3, grid.Selected())
	ui.Key(fyne.KeyEnd)
	ui.Expect("row 50000000")
	require.Less(t, fetched.Load(), int64(1000))
}

func TestCompletionReplacesWhatWasTyped(t *testing.T) {
	ui := uitest.New(t)
	var reported string
	entry := NewEntry("", "", func(text string) { reported = text })
	entry.Complete = func(before string) []Suggestion {
		if !strings.HasSuffix(before, "qu") {
			return nil
		}
		return []Suggestion{{Label: "quality", Erase: 2, Text: "quality"}, {Label: "quantity", Erase: 2, Text: "quantity"}}
	}
	ui.Show(Labelled("Rule", entry))
	ui.Fill("Rule", "qux + qu")
	ui.Key(fyne.KeyDown)
	ui.Key(fyne.KeyReturn)
	ui.Type(" > 0")
	require.Equal(t, "qux + quantity > 0", reported)
}

func TestChoosingAFileToReplaceAsksAndTouchesNothing(t *testing.T) {
	ui := uitest.New(t)
	dir := t.TempDir()
	ui.Show(Column(0))
	path := filepath.Join(dir, "old.stv")
	require.NoError(t, os.WriteFile(path, []byte("kept"), 0o600))
	var chosen string
	ChooseFile(ui.Canvas(), FileChoice{
		Verb: "Save", Folder: dir, Extension: ".stv", New: true, Replaces: true, Chosen: func(p string) { chosen = p },
	})
	ui.Expect("old.stv")
	ui.Fill("File", "nowhere/new")
	ui.Click("Save")
	ui.Expect("There is no folder")
	ui.Fill("File", "old")
	ui.Click("Save", "Replace")
	require.Equal(t, path, chosen)
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, "kept", string(content))
}

func TestOnlyTheLatestResultOfAJobArrives(t *testing.T) {
	ui := uitest.New(t)
	ui.Show(Column(0))
	var job background.Job
	var results []string
	for _, name := range []string{"stale", "latest"} {
		collect := func(r string, _ error) { results = append(results, r) }
		background.Run(&job, func(context.Context) (string, error) { return name, nil }, collect)
	}
	ui.Until("the result", func() bool { return !job.Busy() })
	require.Equal(t, []string{"latest"}, results)
}

func TestWrappingLosesNoTextAndFitsTheWidth(t *testing.T) {
	uitest.New(t)
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[aiW é]{0,80}`).Draw(t, "text")
		width := rapid.Float32Range(30, 300).Draw(t, "width")
		lines := draw.Body.Wrap(text, width)
		require.Equal(t, strings.ReplaceAll(text, " ", ""), strings.ReplaceAll(strings.Join(lines, ""), " ", ""))
		for _, line := range lines {
			require.LessOrEqual(t, draw.Body.Width(line), width)
		}
	})
}

func TestANameThatIsCutKeepsBothEnds(t *testing.T) {
	uitest.New(t)
	for width := float32(60); width < 200; width += 7 {
		cut := draw.Code.FitBothEnds("customer_billing_address_line_number_17", width)
		require.Regexp(t, "^c.*….*17$", cut)
		require.LessOrEqual(t, draw.Code.Width(cut), width+1)
	}
}

func TestABadgeThatCrowdsTheToolsMovesThePageDown(t *testing.T) {
	uitest.New(t)
	tab := &Tab{Title: "Error data", Content: Gap(), Tools: Sized(100, 20, Gap())}
	tabs := NewTabs(tab)
	tabs.Resize(fyne.NewSize(200, 300))
	height := tabs.page.Size().Height

	tabs.SetBadge(tab, "1,000,000", draw.Red)
	require.Equal(t, height-toolsHeight, tabs.page.Size().Height)
}

func TestInvisibleCharactersAreGivenAShape(t *testing.T) {
	text, _ := Value(new(" a b\u00a0\u200b東京\t ")).textAndFont()
	require.Equal(t, "·a b‹U+00A0›‹U+200B›東京→·", text)
}

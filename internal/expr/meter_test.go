package expr

import (
	"context"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "stevedore/internal/testkit/testseed"
)

// cancelledLater is a context that is cancelled once it has been asked some number of times.
type cancelledLater struct {
	context.Context
	looksLeft int
}

func (c *cancelledLater) Err() error {
	c.looksLeft--
	if c.looksLeft < 0 {
		return context.Canceled
	}
	return nil
}

// Each of these would take hours.
var endless = []string{
	`regexp_count(repeat('a', 10000000), 'a*b|a')`,
	`regexp_replace(repeat('a', 1000000), '\Ba*b|a', '', 'g')`,
	`repeat('a', 16000000) ~ repeat('(a{1,1000})', 50) || 'b'`,
	`regexp_substr(repeat('a', 16000000), repeat('(?:a{1,1000})', 50) || 'b')`,
	`repeat('a', 16000000) LIKE '%' || repeat('_', 1000000) || 'b'`,
	`CASE WHEN repeat('a', 16000000) ILIKE '%_' || repeat('a', 1000000) || 'b' OR true THEN 1 END + 1`,
}

func TestACancelIsSeenInsideOneValue(t *testing.T) {
	for _, text := range endless {
		_, err := ValueContext(&cancelledLater{t.Context(), 10}, text, nil)
		require.ErrorIs(t, err, context.Canceled, text)
	}
}

func TestAPropertyThatWouldNeverEndIsRefused(t *testing.T) {
	_, err := Value(endless[4], nil)
	require.ErrorContains(t, err, "work it out in Set variables")
	value, err := Value(`regexp_count(repeat('ab ', 100000), '\w+')`, nil)
	require.NoError(t, err)
	require.Equal(t, "100000", value.Text)
}

func TestAConstantTooSlowToFoldIsWorkedOutInTheRun(t *testing.T) {
	value, err := ValueContext(t.Context(), `regexp_count(repeat('a', 2000), 'a*b|a')`, nil)
	require.NoError(t, err)
	require.Equal(t, "2000", value.Text)
}

// These took time in proportion to the product of their arguments' lengths.
func TestLongSetsAndPatternsTakeLinearWork(t *testing.T) {
	for text, want := range map[string]string{
		`length(translate(repeat('é', 1000000), repeat('ü', 1000000) || 'é', repeat('x', 1000001)))`: "1000000",
		`ltrim(repeat('é', 1000000) || 'x', repeat('ü', 1000000) || 'é')`:                            "x",
		`repeat('a', 2000000) LIKE '%' || repeat('a', 1000000) || 'b%'`:                              "false",
		`repeat('a', 2000000) ILIKE '%' || repeat('A', 1000000)`:                                     "true",
	} {
		value, err := Value(text, nil)
		require.NoError(t, err, text)
		require.Equal(t, want, value.Text, text)
	}
}

func TestACancellableRegexpFindsWhatTheRegexpPackageFinds(t *testing.T) {
	parts := []string{"a", "b", "é", " ", ".", "^", "$", `\b`, `\B`, `\A`, "a*", "b+?", "(a|)", "(b)?", "|", `\n`, "[^a]", `\Qa`}
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.SampledFrom([]string{"(?s)", "(?m)", "(?s)(?i)"}).Draw(t, "mode") +
			strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 0, 4).Draw(t, "pattern"), "")
		text := []byte(rapid.StringOfN(rapid.SampledFrom([]rune("abAé \n")), 0, 10, -1).Draw(t, "text"))
		s, err := compileRegexp(pattern)
		require.NoError(t, err)
		for _, allowance := range []int{0, propertySteps} { // by bytes, and by a reader
			m := &meter{ctx: context.Background(), maxSteps: allowance}
			var found [][]int
			require.NoError(t, s.each(m, text, func(match []int) bool { found = append(found, match); return true }))
			require.Equal(t, regexp.MustCompile(pattern).FindAllSubmatchIndex(text, -1), found)
			matches, err := s.matches(m, text)
			require.NoError(t, err)
			require.Equal(t, found != nil, matches)
		}
	})
}

func TestLikeByPiecesAgreesWithLikeByCharacters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := []byte(rapid.StringOfN(rapid.SampledFrom([]rune("abÉé%")), 0, 8, -1).Draw(t, "text"))
		foldCase := rapid.Bool().Draw(t, "foldCase")
		parts := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "É", "%", "%", `\%`}), 0, 6).Draw(t, "pattern")
		pattern, err := parseLike(strings.Join(parts, ""), `\`, foldCase)
		require.NoError(t, err)
		want, err := matchLike(&meter{ctx: context.Background()}, text, pattern, foldCase)
		require.NoError(t, err)
		if foldCase {
			text = appendLower(nil, text)
		}
		require.Equal(t, want, matchPieces(text, piecesOf(pattern)))
	})
}

func TestTranslateTakesTheFirstPlaceOfACharacterAndFollowsItsArguments(t *testing.T) {
	program, err := Compile(`translate('1é2é3', qty || 'éé', 'xy')`, orderSchema, nil)
	require.NoError(t, err)
	column, failures := program.Eval(orders(t, "1", "23", "11"))
	require.Empty(t, failures)
	require.Equal(t, []string{"xy2y3", "1xy", "x23"}, answers(column))
}

package splitpath_test

import (
	"net/url"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"

	"stevedore/components/internal/splitpath"
	_ "stevedore/internal/testkit/testseed"
)

func newNamer(t require.TestingT, template string, columns ...string) *splitpath.Namer {
	parsed, err := splitpath.Parse(template, columns)
	require.NoError(t, err)
	return splitpath.NewNamer(parsed)
}

func TestWhereAValueGoes(t *testing.T) {
	for given, want := range map[string]string{
		"sales.csv":           "sales_{a}_{b}.csv",
		"v1.2/sales.CSV.gz":   "v1.2/sales_{a}_{b}.CSV.gz",
		"v1.2/sales":          "v1.2/sales_{a}_{b}",
		"{b}/sales.xlsx":      "{b}/sales_{a}.xlsx",
		"s3://x/{b}/{a}.json": "s3://x/{b}/{a}.json",
		"{id}/{a}-{b}.csv":    "{id}/{a}-{b}.csv",
	} {
		template, err := splitpath.Parse(given, []string{"a", "b"})
		require.NoError(t, err, given)
		require.Equal(t, want, template.String())
	}

	for given, want := range map[string]string{
		"{a}{b}.csv":         "could run together",
		"{a}x{b}.csv":        "could run together",
		"{a}/{c}.csv":        "{c} is no column of split_by; did you mean {b}?",
		"s3://x-{a}/{b}.csv": "cannot pick the bucket",
		"{a}://x/{b}.csv":    "cannot pick the bucket",
		"{a}/../{b}.csv":     "cannot have ..",
		"out/":               "is a folder",
	} {
		_, err := splitpath.Parse(given, []string{"a", "b"})
		require.ErrorContains(t, err, want, given)
	}
}

func TestHowAValueIsSpelled(t *testing.T) {
	names := map[string]string{
		"New York": "New York", "Zürich": "Zürich", "-1.5": "-1.5", "../x": "%2E.%2Fx", `a\b`: "a%5Cb", "50%": "50%25", "Inc.": "Inc%2E",
		"": "__EMPTY__", "__NULL__": "%5F_NULL__", "nul.x": "%6Eul.x", "east": "east", "East": "%45ast",
		"\u00e9": "%C3%A9", "e\u0301": "e%CC%81",
	}
	namer := newNamer(t, "{a}", "a")
	for text := range names {
		namer.Add([]splitpath.Value{{Text: text}})
	}
	for text, want := range names {
		name, fault := namer.Path([]splitpath.Value{{Text: text}})
		require.Nil(t, fault)
		require.Equal(t, want, name)
	}

	_, fault := namer.Path([]splitpath.Value{{Text: strings.Repeat("/", 67)}})
	require.ErrorContains(t, fault.Reason, "201 bytes")
	_, fault = newNamer(t, "com{a}.csv", "a").Path([]splitpath.Value{{Text: "1"}})
	require.ErrorContains(t, fault.Reason, "Windows keeps")
}

var awkwardValue = rapid.Custom(func(t *rapid.T) splitpath.Value {
	if rapid.IntRange(0, 9).Draw(t, "null") == 0 {
		return splitpath.Value{IsNull: true}
	}
	piece := rapid.OneOf(rapid.SampledFrom([]string{
		"a", "A", ".", "..", "/", `\`, "_", "-", " ", "%", "%41", "%2F", ":", "\x00", "\xff", "\n", "con", "CON", "Nul",
		"__NULL__", "__EMPTY__", "\u00e9", "\u00c9", "e\u0301", "ß", "ss", "ı", "I", "i", "\u212a", "k", "\u200d",
		strings.Repeat("Ä", 30),
	}), rapid.StringN(1, 1, -1))
	return splitpath.Value{Text: strings.Join(rapid.SliceOfN(piece, 0, 3).Draw(t, "pieces"), "")}
})

var unsafeName = regexp.MustCompile(`(?i)^[. ]|[. ]$|^$|[<>:"\\|?*\x00-\x1f]|^(con|prn|aux|nul|com\d|lpt\d) *(\.|$)`)

func TestPathsStayInTheFolderAndApart(t *testing.T) {
	templates := []string{"out/x.csv", "out/{a}/{b}", "out/{a}.{b}", "out/{b}-{a}.csv", "out/{a} x {b}"}
	rapid.Check(t, func(t *rapid.T) {
		template := rapid.SampledFrom(templates).Draw(t, "path")
		namer := newNamer(t, template, "a", "b")

		// Every pair of a few values, since those that could collide are alike.
		values := rapid.SliceOfNDistinct(awkwardValue, 1, 12, rapid.ID).Draw(t, "values")
		var files [][]splitpath.Value
		for _, a := range values {
			for _, b := range values {
				files = append(files, []splitpath.Value{a, b})
				namer.Add([]splitpath.Value{a, b})
			}
		}

		taken := map[string]bool{}
		for _, file := range files {
			made, fault := namer.Path(file)
			if fault != nil {
				require.ErrorContains(t, fault.Reason, "bytes")
				continue
			}

			require.Equal(t, path.Clean(made), made)
			require.True(t, strings.HasPrefix(made, "out/"), made)
			require.Equal(t, strings.Count(template, "/"), strings.Count(made, "/"), made)
			for name := range strings.SplitSeq(made, "/") {
				require.NotRegexp(t, unsafeName, name)
				require.LessOrEqual(t, len(name), splitpath.MaxNameBytes)
			}

			for _, alike := range []string{"windows " + strings.ToUpper(made), "macos " + norm.NFC.String(cases.Fold().String(made))} {
				require.False(t, taken[alike], alike)
				taken[alike] = true
			}
		}
	})
}

func TestAValueCanBeReadBackFromItsName(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		namer := newNamer(t, "{a}", "a")
		values := rapid.SliceOf(awkwardValue).Draw(t, "values")
		for _, value := range values {
			namer.Add([]splitpath.Value{value})
		}

		for _, value := range values {
			name, fault := namer.Path([]splitpath.Value{value})
			if fault != nil {
				continue
			}

			read := splitpath.Value{IsNull: name == "__NULL__"}
			if !read.IsNull && name != "__EMPTY__" {
				var err error
				read.Text, err = url.PathUnescape(name)
				require.NoError(t, err)
			}
			require.Equal(t, value, read)
		}
	})
}

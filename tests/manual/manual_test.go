package manual_test

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/builtin"
	"stevedore/connectors/errcode"
	"stevedore/internal/cli"
	"stevedore/internal/testkit/scripttest"
	"stevedore/tests/manual"
)

var update = flag.Bool("update", false, "write the pages")

func TestTheReferenceIsCurrent(t *testing.T) {
	toolbox := scripttest.Toolbox(t)
	for name, want := range map[string]string{
		"components.md": manual.Components(toolbox.Components, builtin.Drivers()),
		"commands.md":   manual.Commands(cli.Commands(toolbox)),
		"messages.md":   manual.Messages(),
	} {
		path := filepath.Join("../../docs", name)
		if *update {
			require.NoError(t, os.WriteFile(path, []byte(want), 0o644))
		}
		written, err := os.ReadFile(path)
		require.NoError(t, err)
		require.True(t, want == string(written), "docs/%s is out of date: run `make docs`", name)
	}
}

func TestEachMessageHasItsOwnCodeAndName(t *testing.T) {
	taken := map[string]bool{}
	for _, kind := range errcode.All() {
		require.False(t, taken[kind.Code] || taken[kind.Name], "%s %s", kind.Code, kind.Name)
		taken[kind.Code], taken[kind.Name] = true, true
	}
}

var (
	relativeLink = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation  = regexp.MustCompile(`[^\pL\pN _-]`)
)

// proseOf leaves out a page's code, where brackets and # mean other things.
func proseOf(t *testing.T, path string) string {
	return fencedBlock.ReplaceAllString(readFile(t, path), "")
}

// anchorsOf returns the anchors that GitHub gives a page's headings.
func anchorsOf(page string) (anchors []string) {
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func TestEveryLinkLeadsToAFileAndItsHeading(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	topPages, err := filepath.Glob("../../*.md")
	require.NoError(t, err)

	for _, page := range append(pages, topPages...) {
		for _, link := range relativeLink.FindAllStringSubmatch(proseOf(t, page), -1) {
			target, anchor := page, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			_, err := os.Stat(target)
			require.NoError(t, err, page)
			if anchor != "" {
				require.Contains(t, anchorsOf(proseOf(t, target)), anchor, "%s links to %s", page, target)
			}
		}
	}
}

func TestTheReadmeLinksToEveryPage(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	readme := readFile(t, "../../README.md")
	for _, page := range pages {
		require.Contains(t, readme, "(docs/"+filepath.Base(page)+")")
	}
}

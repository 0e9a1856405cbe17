package manual_test

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors/errcode"
	"stevedore/internal/cli"
	"stevedore/internal/testkit/scripttest"
	"stevedore/tests/manual"
)

var update = flag.Bool("update", false, "write the pages")

func TestTheReferenceIsCurrent(t *testing.T) {
	toolbox := scripttest.Toolbox(t)
	for name, want := range map[string]string{
		"components.md": manual.Components(toolbox.Components), "commands.md": manual.Commands(cli.Commands(toolbox)), "messages.md": manual.Messages(),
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

var relativeLink = regexp.MustCompile(`\]\(([^):#]+)[)#]`)

func TestEveryLinkLeadsToAFile(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		for _, link := range relativeLink.FindAllSubmatch(text, -1) {
			_, err := os.Stat(filepath.Join(filepath.Dir(page), string(link[1])))
			require.NoError(t, err, page)
		}
	}
}

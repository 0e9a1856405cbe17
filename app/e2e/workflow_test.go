package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAScriptIsBuiltAndRunWithoutTheMouse(t *testing.T) {
	d := newDesktop(t)
	d.write("in.csv", "id,qty\n1,5\n2,50\n")
	d.start("keys.stv")
	for _, step := range [][2]string{{"add read file", "in.csv"}, {"add filter", "qty > 9"}, {"add write file", "big.csv"}} {
		d.pick(step[0])
		d.keys("Return")
		d.act("type", step[1])
		d.keys("Escape")
	}

	d.keys("ctrl+d", "Return", "End")
	d.act("type", ".gz")
	d.keys("Escape", "Left", "ctrl+l", "Return")
	d.expect("4 components  ·  3 links", "Script is valid")
	d.pick("change the id")
	d.enter("read")
	d.expect("already uses the name read")
	d.keys("Escape", "F5")
	d.expect("Succeeded 2 loaded")
	require.FileExists(t, filepath.Join(d.dir, "big.csv.gz"))
	d.keys("ctrl+s")
	d.find("Saved")
	d.quit()
}

func TestUnsavedWorkIsRecoveredAfterACrash(t *testing.T) {
	d := newDesktop(t)
	drafts := func() []string {
		found, err := filepath.Glob(filepath.Join(d.home, ".config/stevedore/drafts/[A-Z0-9]*.json"))
		require.NoError(t, err)
		return found
	}
	d.start("work.stv")
	d.pick("add sort")
	d.until("the autosave", func() bool { return len(drafts()) == 1 })
	require.NoError(t, d.designer.Process.Kill())
	_ = d.designer.Wait()

	d.start()
	d.click("Recover")
	d.expect("work / New script Unsaved", "1 component")
	d.keys("ctrl+s")
	d.find("Saved")
	d.quit()
	require.Contains(t, d.command("export", "New script", "--project", "work.stv"), `"type": "sort"`)
	require.Empty(t, drafts())
}

package e2e

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"github.com/stretchr/testify/require"

	"stevedore/internal/base/atomicfile"
	"stevedore/internal/script"
	"stevedore/internal/script/scriptfile"
)

var (
	screenshots = flag.String("screenshots", "", "the `folder` for the manual's screenshots")
	everyScreen = flag.Bool("every-screen", false, "with -screenshots, take every screen and dialog in both themes")

	inTheManual = []string{
		"designer", "designer-dark", "welcome", "load-a-file", "databases-dark", "find-anything", "revisions", "lineage", "failure",
		"copy-tables", "folder-changes", "tests", "operations", "schedule",
	}
)

// tour goes through the window, and takes a picture at each stop.
type tour struct {
	*desktop
	suffix string
}

func (t tour) shoot(name string) {
	name += t.suffix
	if !*everyScreen && !slices.Contains(inTheManual, name) {
		return
	}
	t.point(fyne.NewPos(640, 890))
	command := exec.CommandContext(t.t.Context(), "import", "-window", "root", "-strip", filepath.Join(*screenshots, name+".png"))
	command.Env = t.env
	out, err := command.CombinedOutput()
	require.NoError(t.t, err, "%s", out)
}

// visit opens a dialog from the command palette, and closes it again.
func (t tour) visit(name, command, shows string) {
	t.pick(command)
	t.expect(shows)
	t.shoot(name)
	t.keys("Escape")
}

func TestScreenshots(t *testing.T) {
	if *screenshots == "" {
		t.Skip("`make screenshots` takes them")
	}

	require.NoError(t, os.MkdirAll(*screenshots, 0o750))
	for theme, suffix := range map[string]string{"light": "", "dark": "-dark"} {
		t.Run(theme, func(t *testing.T) {
			t.Parallel()
			tour := tour{newDesktop(t), suffix}
			tour.env = append(tour.env, "FYNE_THEME="+theme)
			tour.begin()
			tour.runTheSample()
			tour.planACopy()
			tour.edit()
			if *everyScreen {
				tour.dialogs()
			}
		})
	}

	t.Run("team", func(t *testing.T) {
		tour := tour{newDesktop(t), ""}
		tour.env = append(tour.env, "FYNE_THEME=light")
		tour.takeAPull()
	})

	t.Run("operations", func(t *testing.T) {
		tour := tour{newDesktop(t), ""}
		tour.env = append(tour.env, "FYNE_THEME=light")
		tour.reviewAMonth()
	})

	if *everyScreen {
		t.Run("small", func(t *testing.T) { tour{newScreen(t, "2560x1440"), ""}.smallAndScaled() })
	}
}

// smallAndScaled shows a window of 1280x720 at 200%.
func (t tour) smallAndScaled() {
	preferences := filepath.Join(t.home, ".config/stevedore/designer.json")
	require.NoError(t.t, atomicfile.WriteFile(preferences, []byte(`{"layout": {"width": 1280, "height": 720}}`)))
	t.env = append(t.env, "FYNE_SCALE=2")
	t.start()
	t.shoot("small-welcome")
	t.pick("open the samples")
	t.expect("Script is valid")
	t.keys("F5")
	t.expect("Succeeded")
	t.keys("Right")
	t.pick("dark theme")
	t.shoot("small-designer")
}

func (t tour) begin() {
	t.write("deliveries.csv", "article,product,qty,price,delivered,remark\n"+
		"1001,Anchor chain,5,249.50,2026-03-01,\n1002,緑茶,12,4.00,2026-03-02,\"\"\n"+
		"1003,Deck brush,7,11.25,2026-03-02,left at gate \n1004,乌龙茶,9,8.10,2026-03-04,two\u00a0boxes\n"+
		"1005,Mooring line,40,32.00,2026-03-05,urgent\n")
	t.start()
	t.shoot("welcome")
	t.click("Load a file…", "deliveries.csv")
	t.shoot("file-chooser")
	t.click("Choose")
	t.expect("Anchor chain", "none rejected")
	t.shoot("load-a-file")
	t.click("Cancel", "Draw a script")
	t.shoot("empty")
}

func (t tour) runTheSample() {
	t.pick("open the samples")
	t.click("Nightly load")
	t.keys("F5")
	t.expect("Succeeded with rejects 511 loaded")
	t.click("2026-02-30")
	t.until("the toast to go", func() bool { return !strings.Contains(t.text(), "The samples are in") })
	t.keys("Escape", "Escape")
	t.pick("load facts")
	t.shoot("designer")
	t.pick("show output schema")
	t.click("total")
	t.expect("“total” comes from")
	t.shoot("lineage")
	t.keys("Escape", "Escape", "ctrl+k")
	t.act("type", "load")
	t.shoot("find-anything")
	t.keys("Escape", "ctrl+b")
	t.clickAt(t.inSidebar("warehouse"))
	t.clickAt(t.inSidebar("ports"))
	t.inSidebar("locode")
	for _, table := range []string{"order_facts", "ports"} {
		t.clickAt(fyne.NewPos(53, t.inSidebar(table).Y))
	}

	t.pick("check quantity")
	t.pick("show preview")
	t.expect("Nothing was written")
	t.shoot("databases")
}

// planACopy starts from the tables that are ticked in the database browser.
func (t tour) planACopy() {
	t.click("Copy 2 tables…")
	t.expect("ticked")
	t.click("All")
	t.shoot("copy-choice")
	t.click("Show the plan")
	t.expect("It is created")
	t.shoot("copy-tables")
	t.keys("Escape")
}

func (t tour) edit() {
	t.pick("customers")
	t.keys("ctrl+m")
	t.act("type", "Ask purchasing before you raise the limit.")
	t.pick("load facts")
	t.fill(t.inInspector("Table"), "daily_facts")
	t.shoot("note")
	t.visit("revisions", "revision history", "daily_facts")

	t.fill(t.inInspector("Rejected rows allowed"), "0")
	t.keys("F5")
	t.click("Go to “Rejected rows allowed”")
	t.shoot("failure")
	t.pick("customers") // so that the inspector starts from its top again
	t.pick("load facts")
}

func (t tour) dialogs() {
	t.click("Sample rows…")
	t.expect("locode")
	t.shoot("sample-rows")
	t.click("Close")
	t.visit("reference", "component reference", "PROPERTIES")
	t.visit("change-id", "change the id", "Links")
	t.visit("link-to", "link to", "errors")
	t.visit("shortcuts", "keyboard shortcuts", "Ctrl+S")
	t.visit("connections", "connections", "Address")
	t.visit("environments", "environments", "development")
	t.visit("sources", "data sources", "shop")
	t.visit("runs", "past runs", "Run 1")
	t.visit("receipt", "receipt", "Every row is accounted for")
	t.visit("quit", "quit", "Save the changes?")
	t.click("SQL")
	t.expect("CREATE TABLE")
	t.shoot("sql")
	t.click("Close")
	t.pick("shape facts")
	t.click("Edit mapping…", "order_id")
	t.shoot("mapper")
	t.click("Done", "View")
	t.shoot("menu")
	t.keys("Escape", "ctrl+e", "ctrl+f")
	t.act("type", "facts")
	t.shoot("code")
	t.keys("ctrl+e")
	t.pick("add execute sql")
	t.click("Components")
	t.fill(t.inInspector("SQL"), "delete from order_facts where order_date < ${today} and status = 'void' and co")
	t.shoot("completion")
	t.keys("Escape", "Escape", "Escape")
	t.shoot("variables")
	t.click("warehouse")
	t.shoot("connection")
}

// takeAPull changes the sample's folder as a colleague would, with a mistake that a test finds.
func (t tour) takeAPull() {
	t.command("demo", "shop")
	t.start("shop/sample.stv")
	t.pick("keep in step")
	t.click("Choose")
	t.expect("Each Save writes it there")

	path := filepath.Join(t.dir, "shop/scripts/nightly-load.json")
	s, err := scriptfile.Read(path)
	require.NoError(t.t, err)
	s.Node("map").Set("columns", bytes.Replace(s.Node("map").Properties["columns"], []byte("price * "), []byte("price + "), 1))
	s.Node("load").Set("max_errors", []byte("25"))
	s.Nodes = append(s.Nodes, script.Node{ID: "say", Type: "log", Name: "Say it is done"})
	s.Links = append(s.Links, script.Link{From: "each.success", To: "say"})
	s.Layout["say"] = [2]float64{s.Layout["each"][0], s.Layout["each"][1] + 140}
	require.NoError(t.t, atomicfile.WriteFile(path, s.Readable()))

	t.click("Nightly load", "Review…")
	t.expect("Rejected rows allowed: changed")
	t.shoot("folder-changes")
	t.click("Take the changes")
	t.expect("are in step")
	t.keys("F8")
	t.expect("(expected 37.50)")
	t.until("the toast to go", func() bool { return !strings.Contains(t.text(), "are in step") })
	t.shoot("tests")
}

package e2e

import (
	"database/sql"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	_ "github.com/mattn/go-sqlite3"
	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/testbinary"
	"stevedore/internal/workspace"
)

const (
	paletteRight  = 222
	inspectorLeft = 1440 - 312
)

func (d *desktop) inPalette(title string) fyne.Position {
	d.t.Helper()
	return d.findIn(title, func(at fyne.Position) bool { return at.X < paletteRight }, func() { d.scroll(100) })
}

// inInspector finds a label that has room for its field under it.
func (d *desktop) inInspector(label string) fyne.Position {
	d.t.Helper()
	hasRoom := func(at fyne.Position) bool { return at.X > inspectorLeft && at.Y < 760 }
	return d.findIn(label, hasRoom, func() { d.scroll(inspectorLeft + 8) })
}

func (d *desktop) scroll(x float32) {
	d.point(fyne.NewPos(x, 500))
	d.act("click", "--repeat", "4", "--delay", "1", "5")
}

// beside is the button inside the right edge of the inspector's field under a label.
func (d *desktop) beside(label string) fyne.Position {
	return fyne.NewPos(1440-36, d.inInspector(label).Y+28)
}

func (d *desktop) query(database, statement string) (value string) {
	d.t.Helper()
	db, err := sql.Open("sqlite3", "file:"+filepath.Join(d.dir, database)+"?mode=ro")
	require.NoError(d.t, err)
	defer db.Close()
	require.NoError(d.t, db.QueryRow(statement).Scan(&value))
	return value
}

// command runs the program without a display, and returns its standard output. Fyne must log nothing.
func (d *desktop) command(args ...string) string {
	d.t.Helper()
	return d.commandEnding(0, args...)
}

func (d *desktop) commandEnding(exitCode int, args ...string) string {
	d.t.Helper()
	command := exec.CommandContext(d.t.Context(), d.program, args...)
	command.Dir = d.dir
	command.Env = []string{"LANG=C.UTF-8"}
	outcome := testbinary.Start(d.t, command)()
	require.Equal(d.t, exitCode, outcome.ExitCode, outcome.Stderr)
	require.NotContains(d.t, outcome.Stderr, "Fyne")
	return outcome.Stdout
}

func TestDrawRunSaveAndReopen(t *testing.T) {
	d := newDesktop(t)
	require.NoError(t, os.WriteFile(filepath.Join(d.dir, "orders.csv"),
		[]byte("id,qty,note\n1,5,\"two\nlines\"\n2,many,second\n3,7,\n"), 0o600))
	d.start()
	d.click("Draw a script")
	reader := fyne.NewPos(450, 300)
	writer := fyne.NewPos(850, 300)

	d.drag(d.inPalette("Read file"), reader)
	d.expect("File is required")
	d.clickAt(d.beside("File"))
	d.click("orders.csv", "Choose")
	d.expect("3 columns")
	d.clickAt(fyne.NewPos(1330, d.inInspector("qty").Y))
	d.act("type", "integer")
	d.expect("2 qty integer")

	d.drag(d.inPalette("Write table"), writer)
	d.drag(reader.AddXY(84, 0), writer)
	d.expect("2 components  ·  1 link")
	d.expect("3 note text")
	d.clickAt(d.beside("Connection"))
	d.click("Add…")
	d.fill(d.find("Database file"), "dw.db")
	d.fill(d.find("Name"), "dw")
	d.click("Save")
	d.expect("Connection * dw One of")
	d.fill(d.inInspector("Table"), "orders")
	d.expect("there is no table orders")
	d.clickAt(d.inInspector("Create the table if it is missing"))
	d.expect("Script is valid")
	d.fill(d.inInspector("Rejected rows allowed"), "1")

	d.click("Run")
	d.expect("Succeeded with rejects 2 loaded 1 rejected")
	const rows = "select group_concat(id || '|' || qty || '|' || quote(note), ' ') from orders"
	require.Equal(t, "1|5|'two\nlines' 3|7|NULL", d.query("dw.db", rows))

	d.act("key", "ctrl+s")
	d.expect("Save the project as")
	d.fill(d.find("File"), "loads")
	d.act("key", "Return")
	d.expect("loads / New script Saved")
	d.quit()
	saved := d.command("export", "New script", "--project", "loads.stv")
	require.Contains(t, saved, `"max_errors": 1`)

	d.start("loads.stv")
	d.expect("2 components  ·  1 link", "Script is valid", "Succeeded with rejects 2 loaded 1 rejected")
	d.clickAt(d.find("orders"))
	d.expect("Connection * dw", "Table * orders")
	d.click("Error data", "many")
	d.expect("Line 4 of orders.csv", "2, many ,second")
	d.quit()
	require.Equal(t, saved, d.command("export", "New script", "--project", "loads.stv"))
}

func TestTheNightlySampleRuns(t *testing.T) {
	d := newDesktop(t)
	project, err := workspace.WriteSample(d.dir)
	require.NoError(t, err)
	d.start(project)
	d.click("Nightly load")
	d.expect("11 components", "Script is valid")
	require.NoFileExists(t, filepath.Join(d.dir, "warehouse.db"), "opening a project runs nothing")

	d.act("key", "F5")
	d.expect("Succeeded with rejects 511 loaded 7 rejected", "18 quantity twelve", "142 customer_id 999")
	d.quit()

	const facts = "select count(*) from order_facts where customer = upper(customer) and quantity <= 500"
	require.Equal(t, "493", d.query("warehouse.db", facts))
	require.Equal(t, "locode,port,region", d.query("warehouse.db", "select group_concat(name) from pragma_table_info('ports')"))
	const lookups = "select (select count(*) from regions) + (select count(*) from products) + (select count(*) from ports)"
	require.Equal(t, "18", d.query("warehouse.db", lookups))
	rejects, err := os.ReadFile(filepath.Join(d.dir, "nightly-rejects.csv"))
	require.NoError(t, err)
	require.Equal(t, 1+7, strings.Count(string(rejects), "\n"))
}

func TestCodeIsTypedAndItsTableCreatedWithTheSQLButton(t *testing.T) {
	d := newDesktop(t)
	project, err := workspace.WriteSample(d.dir)
	require.NoError(t, err)
	d.start(project)
	d.click("Code")
	d.clickAt(d.find(`  "format": 1,`))
	d.act("key", "End")
	d.act("type", "x")
	d.expect("Line 2 Invalid character 'x'", "The code cannot be read")
	d.act("key", "ctrl+e")
	d.click("Keep editing")
	d.act("key", "End", "BackSpace", "Return")
	d.act("type", `"time_zone": "Europe/Oslo",`)
	d.act("key", "ctrl+e")
	d.expect("Time zone Europe/Oslo", "Script is valid")

	d.click("orders", "SQL")
	d.expect(`CREATE TABLE "orders"`)
	require.NoFileExists(t, filepath.Join(d.dir, "warehouse.db"), "nothing runs before it is reviewed")
	d.click("Run the SQL")
	d.expect("The SQL was run on warehouse", "In the target table")
	require.Equal(t, "0", d.query("warehouse.db", "select count(*) from orders"))
	d.act("key", "ctrl+z")
	d.expect("Load orders Saved")
	d.quit()
}

func TestRenderNeedsNoDisplay(t *testing.T) {
	d := &desktop{t: t, program: testbinary.Build(t, ""), dir: t.TempDir()}
	project, err := workspace.WriteSample(d.dir)
	require.NoError(t, err)
	d.command("render", workspace.SampleScript, "--project", project, "-o", "script.png")
	file, err := os.Open(filepath.Join(d.dir, "script.png"))
	require.NoError(t, err)
	defer file.Close()
	picture, err := png.Decode(file)
	require.NoError(t, err)
	red := 0
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if r, g, _, _ := picture.At(x, y).RGBA(); r > 3*g && r > 0xc000 {
				red++
			}
		}
	}

	require.Greater(t, red, 100, "the error link is drawn in red")
}

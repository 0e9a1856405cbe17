package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"fyne.io/fyne/v2"
	"github.com/stretchr/testify/require"
)

// The parts of the screen that the tutorial's pictures show, as ImageMagick geometries.
const (
	wholeScreen = "1440x900+0+0"
	topOfScreen = "1440x480+0+0"
	topOfCanvas = "906x320+222+52"
)

// tutorial follows the steps of "Draw a script" in docs/tutorial.md.
type tutorial struct {
	*desktop
	page string
}

// Where the three cards are dropped.
var (
	readerCard = fyne.NewPos(380, 280)
	mapperCard = fyne.NewPos(660, 280)
	writerCard = fyne.NewPos(940, 280)
)

// TestScreenshotsOfTheTutorial always takes the steps, and takes the pictures only for `make screenshots`.
func TestScreenshotsOfTheTutorial(t *testing.T) {
	page, err := os.ReadFile("../../docs/tutorial.md")
	require.NoError(t, err)
	lesson := tutorial{newDesktop(t), string(page)}
	lesson.copyFromPage("january.csv")
	lesson.copyFromPage("march.csv")
	lesson.command("load", "january.csv", "--to", "sqlite:shop.db", "--table", "orders", "--key", "id", "--project", "shop.stv")

	lesson.start("shop.stv")
	lesson.addReader()
	lesson.addMapperAndWriter()
	lesson.mapColumns()
	lesson.runAndSave()
	lesson.quit()

	loaded := lesson.query("shop.db", "select group_concat(id || ' ' || item || ' ' || price, ', ') from orders where id > 5")
	require.Equal(t, "6 Shackle 5.7, 7 Fender 33.6, 8 Cleat 11.88", loaded)

	lesson.copyFromPage("march.json")
	lesson.command("import", "march.json", "--project", "shown.stv")
	layout := regexp.MustCompile(`(?s),\s*"layout".*`)
	shown := lesson.command("export", "March", "--project", "shown.stv")
	drawn := lesson.command("export", "March", "--project", "shop.stv")
	require.JSONEq(t, layout.ReplaceAllString(shown, "}"), layout.ReplaceAllString(drawn, "}"), "the page shows another script")
}

// copyFromPage writes a file that the tutorial tells its reader to save.
func (l tutorial) copyFromPage(name string) {
	block := regexp.MustCompile("(?s)as\\s`" + regexp.QuoteMeta(name) + "`:\n\n```\\w*\n(.*?)```").FindStringSubmatch(l.page)
	require.NotNil(l.t, block, name)
	l.write(name, block[1])
}

func (l tutorial) addReader() {
	l.drag(l.inPalette("Read file"), readerCard)
	l.expect("File is required")
	l.fill(l.inInspector("File"), "march.csv")
	l.expect("4 columns")
	l.click("Preview")
	l.expect("Shackle")
	l.picture("tutorial-read", wholeScreen)
}

func (l tutorial) addMapperAndWriter() {
	const toOutlet = 84 // from the middle of a card to the circle on its right edge
	l.drag(l.inPalette("Mapper"), mapperCard)
	l.drag(readerCard.AddXY(toOutlet, 0), mapperCard)
	l.expect("2 components  ·  1 link")
	l.drag(l.inPalette("Write table"), writerCard)
	l.drag(mapperCard.AddXY(toOutlet, 0), writerCard)
	l.expect("3 components  ·  2 links")
	l.picture("tutorial-links", topOfScreen)

	l.click("Add a connection to a database")
	l.fill(l.find("Database file"), "shop.db")
	l.fill(l.find("Name"), "shop")
	l.click("Save")
	l.expect("Connection * shop")
	l.fill(l.inInspector("Table"), "orders")
}

func (l tutorial) mapColumns() {
	l.clickAt(mapperCard)
	l.click("Edit mapping…", "Match by name")
	l.drag(l.find("product"), l.find("item"))
	l.drag(l.find("net"), l.find("price"))
	l.fill(l.find("Expression"), "round(net * 1.2, 2)")
	l.expect("33.60")
	l.picture("mapping-editor", wholeScreen)
	l.click("Done")
	l.expect("Script is valid")
}

func (l tutorial) runAndSave() {
	l.click("Script", "Rename script…")
	l.keys("ctrl+a")
	l.enter("March")
	l.expect("shop / March")

	l.click("Run")
	l.expect("Succeeded 3 loaded")
	l.click("Log")
	l.expect("wrote 3 rows")
	l.picture("tutorial-run", topOfCanvas)
	l.keys("ctrl+s")
	l.expect("shop / March Saved")
}

// picture saves a part of the screen, in few colours so that the file is small.
func (l tutorial) picture(name, part string) {
	if *screenshots == "" {
		return
	}
	require.NoError(l.t, os.MkdirAll(*screenshots, 0o750))
	l.point(fyne.NewPos(640, 890))

	path := filepath.Join(*screenshots, name+".png")
	options := []string{"-window", "root", "-crop", part, "+repage", "+dither", "-colors", "255", "-strip", "PNG8:" + path}
	command := exec.CommandContext(l.t.Context(), "import", options...)
	command.Env = l.env
	out, err := command.CombinedOutput()
	require.NoError(l.t, err, "%s", out)
}

package e2e

import (
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/testnight"
)

// wholeNight follows the steps of "Draw it" in docs/whole-night.md.
type wholeNight struct{ drawing }

// TestScreenshotsOfTheWholeNight also runs in `make test`, where it takes no picture.
func TestScreenshotsOfTheWholeNight(t *testing.T) {
	n := wholeNight{drawing{tutorial{desktop: newDesktop(t)}}}
	servers := testnight.Start(t)
	servers.Deliver()
	servers.Deliver()

	n.addConnections(servers.URLs)
	n.start("shop.stv")
	n.drawLoad()
	n.drawWhatFollows()
	n.pick("Arrange automatically")
	n.keys("ctrl+s")
	n.find("Saved")

	recipe, err := os.ReadFile("../../docs/samples/whole-night.json")
	require.NoError(t, err)
	require.Equal(t, withoutIDs(t, string(recipe)), withoutIDs(t, n.command("export", "New script", "--project", "shop.stv")))

	n.keys("F5")
	n.expect("12 loaded")
	servers.RequireEachFileOnce()
	servers.RequireEachRejectMailed()

	n.keys("F11")
	n.keys("ctrl+1")
	n.picture("whole-night", wholeScreen)
	n.quit()
}

// addConnections leaves the supplier's key for the window to ask about. There is no keyring, so a password comes from the environment.
func (n wholeNight) addConnections(urls map[string]string) {
	for name, text := range urls {
		address, err := url.Parse(text)
		require.NoError(n.t, err)
		if password, hasPassword := address.User.Password(); hasPassword {
			n.env = append(n.env, "DW_PASSWORD="+password)
			text = strings.Replace(text, ":"+password+"@", ":${env:DW_PASSWORD}@", 1)
		}
		if name == "supplier" {
			text = strings.Replace(text, "host_key="+url.QueryEscape(address.Query().Get("host_key"))+"&", "", 1)
		}
		n.command("connections", "add", name+"="+text, "--project", "shop.stv")
	}
}

func (n wholeNight) drawLoad() {
	n.add("read api", "Customers")
	n.set("Connection", "crm")
	n.set("Path", "customers")
	n.choose("Next page", "In the Link header")
	n.click("Preview")
	n.expect("South")

	n.keys("Escape")
	n.add("read file", "Supplier's orders")
	n.clickAt(n.inInspector("File").AddXY(250, 28))
	n.click("This computer", "supplier")
	n.expect("SHA256:")
	n.click("Trust and connect")
	n.expect("outbox")
	n.fill(n.find("File"), "sftp://files.example.com/~/outbox/*.zip")
	n.keys("Return")
	n.choose("When no file is ready", "Skip the stage")

	n.add("lookup", "Add the region")
	n.link("Customers", "Add the region reference")
	n.pick("Add the region")
	n.tick("customer_id")
	n.addItem("Columns to add", "region")

	n.add("write table", "Orders")
	n.set("Connection", "dw")
	n.set("Table", "orders")
	n.tick("Create the table if it is missing")
	n.set("Rejected rows allowed", "100")
}

func (n wholeNight) drawWhatFollows() {
	n.add("notify", "Mail the rejects")
	n.set("Connection", "mail")
	n.set("Message", "The rejected orders are attached.")
	n.tick("Only if rows were rejected")
	n.addItem("To", "orders@example.com")
	n.set("Subject", "Rejected orders of ${today}")
	n.tick("The rejects, as CSV")
	n.link("Orders", "Mail the rejects success")

	n.pick("Supplier's orders")
	n.add("move files", "Archive")
	n.set("To", "sftp://files.example.com/~/archive/${today}/")
}

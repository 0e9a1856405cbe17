package designer

import (
	"fmt"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
)

// loadFile opens Load a file, in a project whose first database is dw.
func (f *fixture) loadFile(name string) {
	f.show()
	f.Click("File", "Load a file…", name, "Choose")
	f.Find("Load " + name)
}

func loadingFile(t *testing.T, name, content string) *fixture {
	f := newFixture(t, loadOrders)
	f.writeFile(name, content)
	f.loadFile(name)
	return f
}

// columnField is where a heading of the dialog's list of columns meets one of its rows, from 1.
func (f *fixture) columnField(heading string, row int) fyne.Position {
	return f.Find(heading).AddXY(0, float32(36*row-6))
}

func (f *fixture) tableOf(name string) string {
	return f.query("select sql from sqlite_master where name = '" + name + "'")
}

func TestLoadAFileSaysWhatItCannotReadAndOffersTheEncoding(t *testing.T) {
	f := loadingFile(t, "towns.csv", "town;founded\nK\xf6ln;01/02/2026\nM\xfcnchen;03/04/2026\nBonn;05/06/2026\nF\xfcrth;07/08/2026\n")
	f.Expect("3 of 4 rows would be rejected town has bytes that are not text in this encoding (3)")
	f.Expect("Not UTF-8: choose one Delimiter Semicolon (found) Header Line 1 (found) Date order In doubt: choose one")
	f.Click("Windows-1252: Köln")
	f.Expect("A column stays text until you answer below")
	f.Click("Day first")
	f.Expect("2 Köln 2026-02-01")
	f.Click("Load")
	f.Expect("4 loaded")
	require.Equal(t, "2026-04-03", f.query("select date(founded) from towns where town = 'München'"))
}

func TestLoadAFileCreatesTheNamesTypesAndKeyThatItShows(t *testing.T) {
	f := loadingFile(t, "stock.csv", "Item No.,Qty,${Bin},Note\n1,5,7,a\n2,n/a,8,b\n3,7,9,c\n3,8,7,d\n5,9,7,e\n")
	f.Expect("1 of 5 rows would be rejected Qty is not a whole number (1)")
	f.Click("Tidy names")
	f.Expect("item_no")
	f.ClickAt(f.columnField("Key", 1))
	f.ClickAt(f.columnField("Name", 3))
	f.Type("shelf")
	f.ClickAt(f.columnField("Type", 3))
	f.Click("decimal(15,2)")
	f.ClickAt(f.columnField("Read", 4))
	f.Expect("2 of 5 rows would be rejected")

	f.Click("Show the rejects")
	f.Expect("5 item_no 3 repeats the key of an earlier row")
	f.Click(`Read "n/a" as NULL in qty`)
	f.Expect("1 of 5 rows would be rejected")
	f.Click("Load")
	f.Expect("4 loaded")
	require.Equal(t, `CREATE TABLE "stock" ("item_no" INTEGER NOT NULL, "qty" INTEGER, "shelf" DECIMAL(15,2), PRIMARY KEY ("item_no"))`,
		f.tableOf("stock"))
}

func TestAMisfitKeepsItsColumnTextUnlessBadRowsAreKept(t *testing.T) {
	f := loadingFile(t, "stock.csv", "item,qty\na,5\nb,many\nc,7\nd,9\n")
	f.Expect("1 of 4 rows would be rejected")
	f.Click("Load the good rows, and keep the others as error data to fix and replay")
	f.Expect("4 rows, none rejected")
	f.Click("stays text")
	f.Expect(`"many" on line 3 is not of the type integer`)

	f.ClickAt(f.columnField("Type", 2))
	f.Click("integer", "Load")
	f.Expect("The first bad row would stop the load")
}

func TestACodeStaysTextAndAChosenNumberSaysWhatItChanges(t *testing.T) {
	f := loadingFile(t, "towns.csv", "town,zip\na,50667\nb,02826\nc,53111\nd,80331\n")
	f.Expect("4 rows, none rejected")
	f.Click("stays text")
	f.Expect(`It stays text: "02826" on line 3 looks like a code`)
	f.ClickAt(f.columnField("Type", 2))
	f.Click("integer")
	f.Expect("changes codes")
	f.Expect("3 b 2826")
}

func TestLoadAFileShowsTheTypesOfATableThatExists(t *testing.T) {
	f := newFixture(t, loadOrders)
	f.query("create table stock (id integer primary key, amount text not null); insert into stock values (1, 'old')")
	f.writeFile("stock.csv", "id,qty\n1,5\n2,\n3,7\n")
	f.loadFile("stock.csv")
	f.Expect(`The table has no column "qty"`)
	f.Expect("Nothing goes to these of its columns yet: amount")
	f.Click("Load")
	f.Expect("The table cannot take the file with these choices.")

	f.ClickAt(f.columnField("Name", 2))
	f.Paste("amount")
	f.Expect("1 of 3 rows would be rejected amount is missing")
	f.Expect("amount text")
	f.Click("Add to its rows", "Update or add (upsert)")
	f.Expect("its rows with the same key will be updated")
	f.Click("Load")
	f.Expect("2 loaded")
	require.Equal(t, "5 7", f.query("select group_concat(amount, ' ') from stock"))
}

func TestLoadAFileFindsAColumnAmongTwoHundred(t *testing.T) {
	var names, values []string
	for i := range 200 {
		names = append(names, fmt.Sprint("c", i))
		values = append(values, fmt.Sprint(i+1))
	}
	row := strings.Join(values, ",") + "\n"
	f := loadingFile(t, "wide.csv", strings.Join(names, ",")+"\n"+strings.Repeat(row, 9)+strings.Replace(row, ",188,", ",none,", 1))
	f.Expect("1 of 10 rows would be rejected")
	f.expectNo("1 reject")
	f.Click("Only those with notes", "1 reject")
	f.Expect("11 c187 none is not a whole number")
}

func TestLoadAFileNamesAnOptionByItsLabel(t *testing.T) {
	f := loadingFile(t, "stock.csv", totalsInDoubt)
	f.Expect("Totals and notes")
	require.NotContains(t, f.Text(), "extra_rows")
	f.Click("Leave such rows out")
	f.Expect("2 rows, none rejected Left out as titles, totals or notes: 1 line.")
}

func TestLoadAFileAsksForTheWidthsOfLinedUpColumns(t *testing.T) {
	f := loadingFile(t, "stock.txt", "id item  qty\n1  rope   30\n2  hook    4\n3  line    9\n")
	f.Click("Fixed widths…")
	f.Type("3,6,3")
	f.Click("Use it")
	f.Expect("2 1 rope 30")
	f.Expect("Widths 3,6,3")
}

func TestLoadAFileChangesTheSheetAndTheHeader(t *testing.T) {
	f := newFixture(t, loadOrders)
	book := excelize.NewFile()
	_, err := book.NewSheet("May")
	require.NoError(t, err)
	for sheet, rows := range map[string][][]any{"Sheet1": {{"a", "b"}, {1, 2}}, "May": {{"item", "qty"}, {"rope", 4}, {"hook", 9}}} {
		for i, row := range rows {
			require.NoError(t, book.SetSheetRow(sheet, fmt.Sprint("A", i+1), &row))
		}
	}
	require.NoError(t, book.SaveAs(f.path("book.xlsx")))

	f.loadFile("book.xlsx")
	f.Click("Read Sheet1")
	f.Expect("1 row, none rejected")
	f.expectNo("Delimiter")
	f.ClickAt(f.columnField("Key", 1)) // of a column that the other sheet lacks
	f.Click("Sheet1", "May")
	f.Expect("2 rope 4")
	f.Click("Line 1 (found)", "None")
	f.Expect("3 rows, none rejected")
	f.Click("Load")
	f.Expect("3 loaded")
	require.Equal(t, `CREATE TABLE "book" ("column_1" TEXT, "column_2" TEXT)`, f.tableOf("book"))
}

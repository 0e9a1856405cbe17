package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/workspace"
)

// starSchema follows the steps of "Draw it" in docs/star-schema.md.
type starSchema struct{ drawing }

// TestScreenshotsOfTheStarSchema takes some minutes, so it runs only for `make screenshots`.
func TestScreenshotsOfTheStarSchema(t *testing.T) {
	if *screenshots == "" {
		t.Skip("`make screenshots` runs it")
	}

	s := starSchema{drawing{tutorial{desktop: newDesktop(t)}}}
	project, err := workspace.WriteSample(s.dir)
	require.NoError(t, err)

	s.start(project)
	s.keys("ctrl+t", "Return")
	s.drawCalendar()
	s.drawCustomers()
	s.drawFacts()
	s.drawWorkbook()
	s.keys("ctrl+s")
	s.find("Saved")

	drawn := s.command("export", "New script", "--project", project)
	require.Equal(t, withoutIDs(t, s.command("export", "Star schema", "--project", project)), withoutIDs(t, drawn))

	s.command("run", "New script", "--project", project, "--var", "night=2026-03-02")
	require.Equal(t, "1 2 3 4 5 1 6 2", s.query("warehouse.db", "select group_concat(dim_customer_key, ' ') from fact_sales"))

	s.click("Star schema")
	s.keys("F5")
	s.expect("Succeeded")
	s.keys("F11")
	s.keys("ctrl+1")
	s.picture("star-schema", wholeScreen)
	s.quit()
}

func (s starSchema) inWarehouse(table string) {
	s.set("Connection", "warehouse")
	s.set("Table", table)
}

func (s starSchema) writeTable(name, table, mode, key string) {
	s.add("write table", name)
	s.inWarehouse(table)
	s.choose("Mode", mode)
	s.tick("Create the table if it is missing")
	s.addColumn("Key", key)
}

func (s starSchema) run(loaded string) {
	s.keys("F5")
	s.expect("Succeeded " + loaded + " loaded")
}

func (s starSchema) drawCalendar() {
	s.addTo("Variables")
	s.set("Name", "night")
	s.set("Type", "date")
	s.set("Default", "2026-03-01")

	s.add("series", "Days of 2026")
	s.set("From", "2026-01-01")
	s.set("To", "2026-12-31")
	s.set("Column", "day")

	s.add("mapper", "Name the days")
	s.click("Edit mapping…", "Keep the input's columns")
	for _, column := range [][2]string{{"month", "to_char(day, 'YYYY-MM')"}, {"weekday", "to_char(day, 'FMDay')"}} {
		s.click("Add column")
		s.keys("ctrl+a")
		s.act("type", "--", column[0])
		s.fill(s.find("Expression"), column[1])
	}
	s.click("Done")

	s.writeTable("Calendar", "dim_date", "Make it equal (sync)", "day")
	s.run("365")
}

func (s starSchema) drawCustomers() {
	s.add("read file", "Tonight's customers")
	s.set("File", "star/customers-${night}.csv")

	s.add("write dimension", "Customer history")
	s.inWarehouse("dim_customer")
	s.tick("Create the table if it is missing")
	s.addColumn("Key", "customer_id")
	s.set("As of", "${night}")
	s.addColumn("Overwrite in place", "email")
	s.tick("Retire the keys that the input lacks")
	s.run("4")
}

func (s starSchema) drawFacts() {
	s.add("read table", "Customer versions")
	s.inWarehouse("dim_customer")
	s.add("read file", "Tonight's sales")
	s.set("File", "star/sales-${night}.csv")
	s.add("lookup", "Customer on that day")
	s.link("Customer history", "Customer versions success")
	s.link("Customer versions", "Customer on that day reference")

	s.pick("Customer on that day")
	s.tick("customer_id")
	s.addItem("Columns to add", "dim_customer_key")
	s.set("This column", "day")
	s.set("Is at or after", "valid_from")
	s.set("And before", "valid_to")

	s.writeTable("Sales facts", "fact_sales", "Update or add (upsert)", "sale_id")
	s.run("4")
}

func (s starSchema) drawWorkbook() {
	s.add("read table", "All versions")
	s.inWarehouse("dim_customer")
	s.add("read table", "All sales")
	s.inWarehouse("fact_sales")
	s.add("join", "Add the region")
	s.link("Sales facts", "All sales success")
	s.link("All versions", "Add the region right")

	s.pick("Add the region")
	s.choose("Keep", "All left rows (left)")
	s.tick("dim_customer_key")
	s.choose("Expect", "Many to one")
	s.addItem("Right columns to add", "region")

	s.add("pivot", "Revenue by region")
	s.drawPivot("day", "region", "West", "amount")
	s.drawSheet("Revenue")

	s.add("pivot", "Units by product")
	s.link("Add the region", "Units by product out")
	s.pick("Units by product")
	s.drawPivot("region", "product", "Tarpaulin", "units")
	s.drawSheet("Units")
	s.run("8")
}

func (s starSchema) drawPivot(group, names, lastName, values string) {
	s.addColumn("One row for each", group)
	s.set("Names from", names)
	s.tick("From a sample")
	s.expect(lastName)
	s.set("Values from", values)
}

func (s starSchema) drawSheet(sheet string) {
	s.add("write file", sheet+" sheet")
	s.set("File", "sales.xlsx")
	s.set("Sheet", sheet)
}

package ledger_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/sqlite"
	"stevedore/internal/incremental/ledger"
)

var sales = ledger.Activity{Source: "shop", Schema: "sales", Target: "orders"}

// The ids and names are in users' databases, so they must never change.
func TestAnActivitysNames(t *testing.T) {
	assert.Equal(t, "b12880463dbc", sales.ID())
	assert.Equal(t, "stg_shop_sales_e5666d", sales.StagingTable())
	assert.Equal(t, "b12880463dbc-7", sales.LoadID(7))
	assert.Equal(t, sales.ID(), ledger.Activity{Source: "shop", Schema: "sales", Target: "ORDERS"}.ID())
	assert.NotEqual(t, sales.ID(), ledger.Activity{Source: "shop", Schema: "sales", Target: "orders", Label: "b"}.ID())

	long := ledger.Activity{Source: "A Very Long Source Name", Schema: "and its schema"}
	assert.Regexp(t, `^stg_a_very_long_source_[0-9a-f]{6}$`, long.StagingTable())
}

// database is a SQLite file with an empty ledger, in a transaction.
type database struct {
	t       *testing.T
	session connectors.Session
}

func newDatabase(t *testing.T) database {
	session, err := sqlite.Driver().Open(t.Context(), connectors.Endpoint{URL: "sqlite:" + filepath.Join(t.TempDir(), "db.sqlite")})
	require.NoError(t, err)
	t.Cleanup(func() { _ = session.Close() })
	require.NoError(t, session.Begin(t.Context()))

	dialect := session.Dialect()
	var columns []string
	for _, field := range ledger.Columns() {
		columns = append(columns, dialect.Quote(field.Name)+" "+dialect.ColumnType(field.Type))
	}

	d := database{t, session}
	d.exec(fmt.Sprintf("CREATE TABLE %s (%s, PRIMARY KEY (%s))",
		ledger.TableName, strings.Join(columns, ", "), dialect.QuoteAll(ledger.Key)))
	return d
}

func (d database) exec(statements ...string) {
	for _, statement := range statements {
		_, err := d.session.Exec(d.t.Context(), statement)
		require.NoError(d.t, err)
	}
}

// open returns an activity's part of the ledger, and its entries.
func (d database) open(activity ledger.Activity) (*ledger.Table, []ledger.Entry) {
	described, err := d.session.Describe(d.t.Context(), connectors.TableName{Name: ledger.TableName})
	require.NoError(d.t, err)
	table, err := ledger.Open(d.session.Dialect(), described, activity)
	require.NoError(d.t, err)
	entries, err := table.Entries(d.t.Context(), d.session)
	require.NoError(d.t, err)
	return table, entries
}

// write adds entries, and returns the activity's part of the ledger.
func (d database) write(activity ledger.Activity, attempt string, entries ...ledger.Entry) *ledger.Table {
	table, _ := d.open(activity)
	require.NoError(d.t, table.Write(d.t.Context(), d.session, entries, nil, attempt))
	return table
}

func (d database) states(activity ledger.Activity) (states []string) {
	_, entries := d.open(activity)
	for _, entry := range entries {
		states = append(states, entry.State)
	}
	return states
}

func TestAnEntryComesBackAsItWasWrittenButPending(t *testing.T) {
	d := newDatabase(t)
	noon := time.Date(2026, 1, 31, 12, 0, 0, 123, time.UTC)
	file := ledger.Entry{Number: 1, Name: "it's.csv", Size: 10, Modified: noon, SHA256: "ab", Rows: 3, Dropped: 1, Run: 9, KeysSince: noon}
	table := ledger.Entry{Number: 2, Name: "t", Mark: strings.Repeat("é", 2500)} // it takes three parts
	d.write(sales, "try1", file, table)

	want := []ledger.Entry{file, table}
	for i := range want {
		want[i].State = ledger.Pending
		want[i].Attempt = "try1"
	}

	_, entries := d.open(sales)
	assert.Equal(t, want, entries)
	assert.Empty(t, d.states(ledger.Activity{Source: "shop", Schema: "returns"}))
}

func TestConfirmingCountsOnlyItsOwnAttemptAndDropsOlderMarks(t *testing.T) {
	d := newDatabase(t)
	d.write(sales, "try1", ledger.Entry{Number: 1, Name: "t", Mark: "old"})
	second := ledger.Entry{Number: 2, Name: "t", Mark: "new"}
	table := d.write(sales, "try2", second)
	d.exec(table.ConfirmSQL("try2", []ledger.Entry{second})...)

	assert.Equal(t, []string{ledger.Pending, ledger.Loaded}, d.states(sales))
	_, entries := d.open(sales)
	assert.Equal(t, []string{"", "new"}, []string{entries[0].Mark, entries[1].Mark})

	d.exec(table.MarkLoadedSQL(1), table.ForgetSQL(2))
	assert.Equal(t, []string{ledger.Loaded, ledger.Forgotten}, d.states(sales))
}

func TestTwoRunsCannotBothAddOrReplaceOneEntry(t *testing.T) {
	d := newDatabase(t)
	d.write(sales, "try1", ledger.Entry{Number: 1, Name: "a.csv"})
	table, entries := d.open(sales)

	err := table.Write(t.Context(), d.session, []ledger.Entry{{Number: 1, Name: "b.csv"}}, nil, "try2")
	assert.True(t, errcode.Busy.Is(err), "a new entry under a number that is taken: %v", err)

	d.write(sales, "try3", entries[0])
	err = table.Write(t.Context(), d.session, entries, nil, "try4")
	assert.True(t, errcode.Busy.Is(err), "an entry that has been replaced since it was read: %v", err)
}

func TestRecordsStayWholeAndWithTheirEntry(t *testing.T) {
	d := newDatabase(t)
	const size = 17
	written := map[int64][]string{}
	records := func(use func(int64, []byte) error) (err error) {
		for i := 0; i < 300 && err == nil; i++ {
			entry, text := int64(1+i/200), fmt.Sprintf("%0*d", size, i)
			written[entry] = append(written[entry], text)
			err = use(entry, []byte(text))
		}
		return err
	}
	table, _ := d.open(sales)
	require.NoError(t, table.Write(t.Context(), d.session, []ledger.Entry{{Number: 1, Name: "a"}, {Number: 2, Name: "b"}}, records, "try1"))

	require.Len(t, written, 2)
	for entry, want := range written {
		var got []string
		require.NoError(t, table.Records(t.Context(), d.session, entry).Each(size, func(text []byte) error {
			got = append(got, string(text))
			return nil
		}))
		assert.ElementsMatch(t, want, got)
	}
}

func TestARenamedFileKeepsItsEntry(t *testing.T) {
	d := newDatabase(t)
	table := d.write(sales, "try1", ledger.Entry{Number: 1, Name: "a.csv"})
	later := time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC)
	d.exec(table.UpdateFileSQL(ledger.Entry{Number: 1, Name: "{name}'s.csv", Modified: later})...)

	_, entries := d.open(sales)
	assert.Equal(t, []ledger.Entry{{Number: 1, Name: "{name}'s.csv", Modified: later, State: ledger.Pending, Attempt: "try1"}}, entries)
}

func TestActivitiesThatFillOneTableAreForgottenTogether(t *testing.T) {
	d := newDatabase(t)
	sameTable := ledger.Activity{Source: "web", Schema: "sales", Target: "Orders"}
	otherTable := ledger.Activity{Source: "web", Schema: "sales", Target: "archive"}
	d.write(sameTable, "try1", ledger.Entry{Number: 1, Name: "a.csv", SHA256: "aa"})
	d.write(otherTable, "try1", ledger.Entry{Number: 1, Name: "b.csv", SHA256: "bb"})
	table := d.write(sales, "try1", ledger.Entry{Number: 1, Name: "a.csv", SHA256: "aa"})

	loads, err := table.OtherLoads(t.Context(), d.session, map[string]bool{"aa": true})
	require.NoError(t, err)
	assert.Equal(t, map[string][]string{"aa": {sameTable.LoadID(1)}}, loads)

	others, err := table.ActivitiesOnTarget(t.Context(), d.session)
	require.NoError(t, err)
	require.Equal(t, []string{sameTable.ID()}, others)
	d.exec(table.ForgetAllSQL(others)...)
	assert.Equal(t, []string{ledger.Forgotten}, d.states(sales))
	assert.Equal(t, []string{ledger.Forgotten}, d.states(sameTable))
	assert.Equal(t, []string{ledger.Pending}, d.states(otherTable))
}

func TestOpenRefusesAnotherTableOfTheSameName(t *testing.T) {
	other := &connectors.Table{Name: connectors.TableName{Name: ledger.TableName}}
	_, err := ledger.Open(connectors.Dialect{}, other, sales)
	assert.ErrorContains(t, err, `stevedore_ledger is not a Stevedore ledger: it has no column "activity"`)
}

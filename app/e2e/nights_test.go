package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/workspace"
	"stevedore/projectstore"
)

// shop is the sample's staging script, open in the window.
type shop struct {
	*desktop
	project string
	// totals are the orders, their quantity, and the visits, as the warehouse has them.
	totals func() string
}

const shopTotals = "select (select count(*) || ' ' || sum(quantity) from shop_orders) || ' ' || (select count(*) from shop_visits)"

func openShop(t *testing.T, kind string) *shop {
	s := &shop{desktop: newDesktop(t)}
	var err error
	s.project, err = workspace.WriteSample(s.dir)
	require.NoError(t, err)
	s.totals = func() string { return s.query("warehouse.db", shopTotals) }
	if kind == "PostgreSQL" {
		db := s.newDatabase("")
		store, err := projectstore.Open(s.project)
		require.NoError(t, err)
		require.NoError(t, store.Connections.Save(projectstore.Connection{Name: "warehouse", URL: db.url}))
		require.NoError(t, store.Close())
		s.totals = func() string { return db.text(shopTotals) }
	}

	s.start(s.project)
	s.click("Stage the shop")
	s.expect("Shop files", "Script is valid")
	return s
}

func (s *shop) deliver(night string) {
	require.NoError(s.t, os.CopyFS(filepath.Join(s.dir, "incoming"), os.DirFS(filepath.Join(s.dir, night))))
}

func TestThreeNightsOfStaging(t *testing.T) {
	answers := map[string]func(*shop){
		"Abort": func(s *shop) {
			s.click("Abort")
			s.expect("Failed", "the answer was to abort")
			require.Equal(s.t, "4 18 3", s.totals())
		},
		"Retry": func(s *shop) {
			path := filepath.Join(s.dir, "incoming", "orders-2026-03-03.csv")
			bad, err := os.ReadFile(path)
			require.NoError(s.t, err)
			require.NoError(s.t, os.WriteFile(path, []byte(strings.Replace(string(bad), "a few", "4", 1)), 0o600))
			s.click("Retry")
			s.expect("Succeeded 4 loaded")
			require.Equal(s.t, "6 25 5", s.totals())
		},
		"Proceed": func(s *shop) {
			s.quit() // the task outlives the window
			s.start(s.project)
			s.expect("1 Tasks")
			s.click("Tasks", "Ignore and Proceed")
			s.expect("Succeeded with rejects 3 loaded 1 rejected")
			require.Equal(s.t, "5 21 5", s.totals())
		},
	}
	for _, kind := range []string{"SQLite", "PostgreSQL"} {
		for name, answer := range answers {
			t.Run(kind+"/"+name, func(t *testing.T) {
				s := openShop(t, kind)
				s.act("key", "F5")
				s.expect("Succeeded 5 loaded")
				s.deliver("night-2")
				s.act("key", "F5")
				s.expect("Succeeded 3 loaded")
				s.deliver("night-3")
				s.act("key", "F5")
				s.expect("Waiting for a decision", "1 Tasks", "3 quantity a few")
				require.Equal(t, "4 18 3", s.totals(), "a waiting run has rolled back both schemas")
				answer(s)
				s.until("an empty inbox", func() bool { return !strings.Contains(s.text(), "1 Tasks") })
				s.quit()
			})
		}
	}
}

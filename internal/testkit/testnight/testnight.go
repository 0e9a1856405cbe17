// Package testnight starts the servers of the recipe in docs/whole-night.md, and checks what a night leaves on them.
package testnight

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"stevedore/internal/testkit/testpg"
	"stevedore/internal/testkit/testsmtp"
	"stevedore/internal/testkit/testssh"
	"stevedore/internal/testkit/testzip"
)

// GoodRows is how many rows of each delivered file can be loaded. One more is of a customer that the API does not have.
const GoodRows = 6

// Servers are a supplier's SFTP server, a paged API, a mail server, and PostgreSQL behind an SSH server.
type Servers struct {
	// URLs are the recipe's connections, by name. None has a known hosts file.
	URLs map[string]string
	Mail *testsmtp.Server

	t         testing.TB
	home      string // of the supplier's user
	warehouse *pgx.Conn
	delivered map[string]string // the files' contents, by name
}

// Start starts them all, until the test ends.
func Start(t testing.TB) *Servers {
	s := &Servers{t: t, home: t.TempDir(), Mail: testsmtp.Start(t, testsmtp.Options{}), delivered: map[string]string{}}
	require.NoError(t, os.Mkdir(filepath.Join(s.home, "outbox"), 0o700))

	api := httptest.NewServer(http.HandlerFunc(serveCustomers))
	t.Cleanup(api.Close)

	database := testpg.URL(t)
	s.warehouse = testpg.Connect(t, database)
	s.URLs = map[string]string{
		"supplier": pinnedURL(testssh.Start(t, "Subsystem sftp internal-sftp -d "+s.home)),
		"bastion":  pinnedURL(testssh.Start(t)),
		"dw":       database + "&ssh=bastion",
		"crm":      api.URL,
		"mail":     s.Mail.URL(),
	}
	return s
}

func pinnedURL(server *testssh.Server) string {
	return server.URLWith(url.Values{"key_file": {server.KeyFile}, "host_key": {ssh.FingerprintSHA256(server.HostKeys[0])}})
}

// serveCustomers gives two on each page.
func serveCustomers(w http.ResponseWriter, r *http.Request) {
	after, _ := strconv.Atoi(r.URL.Query().Get("after")) // the first page has none
	if after+2 < GoodRows {
		w.Header().Set("Link", fmt.Sprintf(`</customers?after=%d>; rel="next"`, after+2))
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = fmt.Fprintf(w, `[{"customer_id": %d, "region": "North"}, {"customer_id": %d, "region": "South"}]`, after+1, after+2)
}

// Deliver puts one more archive, of two members, in the supplier's outbox.
func (s *Servers) Deliver() {
	number := len(s.delivered) + 1
	members := [2]strings.Builder{}
	for i := range members {
		members[i].WriteString("order_id,customer_id,amount\n")
	}
	for customer := 1; customer <= GoodRows+1; customer++ {
		fmt.Fprintf(&members[customer%2], "%d,%d,%[2]d.50\n", 100*number+customer, customer)
	}

	name := fmt.Sprintf("orders-%d.zip", number)
	s.delivered[name] = testzip.Of(s.t, "east.csv", members[0].String(), "west.csv", members[1].String())
	require.NoError(s.t, os.WriteFile(filepath.Join(s.home, "outbox", name), []byte(s.delivered[name]), 0o600))
}

// RequireEachFileOnce checks that every file so far has been loaded once, with its regions, and archived once.
func (s *Servers) RequireEachFileOnce() {
	s.t.Helper()
	var rows, rightOrders int
	const query = `SELECT count(*), count(DISTINCT order_id) FILTER (WHERE (region = 'North') = (customer_id % 2 = 1)) FROM orders`
	require.NoError(s.t, s.warehouse.QueryRow(s.t.Context(), query).Scan(&rows, &rightOrders))
	require.Equal(s.t, GoodRows*len(s.delivered), rows)
	require.Equal(s.t, rows, rightOrders)

	left, err := os.ReadDir(filepath.Join(s.home, "outbox"))
	require.NoError(s.t, err)
	require.Empty(s.t, left)

	archived, err := filepath.Glob(filepath.Join(s.home, "archive", "*", "*"))
	require.NoError(s.t, err)
	require.Len(s.t, archived, len(s.delivered))
	for _, path := range archived {
		contents, err := os.ReadFile(path)
		require.NoError(s.t, err)
		require.Equal(s.t, s.delivered[filepath.Base(path)], string(contents))
	}
}

// RequireEachRejectMailed checks that the mails so far name every file. A run that is killed just after it has sent one sends it again.
func (s *Servers) RequireEachRejectMailed() {
	s.t.Helper()
	var attached strings.Builder
	for _, mail := range s.Mail.Take() {
		attached.WriteString(mail.Attachments["rejects.csv"])
	}
	for name := range s.delivered {
		require.Contains(s.t, attached.String(), name+"/west.csv")
	}
}

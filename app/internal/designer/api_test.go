package designer

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/fakeapi"
	"stevedore/projectstore"
)

func TestAnAPIIsCalledOnlyForAPreviewThatIsAskedFor(t *testing.T) {
	record := func(i int) fakeapi.Record { return fakeapi.Record{"ticket": strconv.Itoa(700 + i)} }
	server := fakeapi.Start(t, fakeapi.API{Count: 3, Record: record, Pages: "link", PageSize: 2})
	f := newFixture(t, `"name": "Tickets", "nodes": [
		{"id": "read", "type": "http.read", "name": "Fetch", "properties": {"connection": "api", "path": "tickets"}}]`)
	require.NoError(t, f.store("loads.stv").Connections.Save(projectstore.Connection{Name: "api", URL: server.URL}))
	f.show()

	f.Click("Fetch")
	f.Expect("preview it to see its columns")
	require.Empty(t, server.TakeRequests())

	f.Click("Preview")
	f.Click("Follow the Link header")
	f.Expect("2 701")
	f.Click("Output schema")
	f.Expect("ticket integer")
	require.Equal(t, []string{"/tickets"}, server.TakeRequests())

	f.Click("Preview")
	f.Expect("3 702")
	server.TakeRequests()
	f.Fill("Path", "other")
	f.Expect("Press Refresh to call the API")
	require.Empty(t, server.TakeRequests())
}

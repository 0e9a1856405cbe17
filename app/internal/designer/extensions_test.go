package designer

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/builtin"
	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/script"
	"stevedore/projectstore"
)

// routeStep is a component as an extension would write it: its property names its outlets, and it needs a mail server.
type routeStep struct {
	Cases      []string `json:"cases"`
	Connection string   `json:"connection"`
}

func (*routeStep) Prepare(context.Context, components.Node) (record.Schema, error) {
	return record.Schema{{Name: "routed"}}, nil
}

func (*routeStep) Run(context.Context, components.Node) error { return nil }

const sendsMail connectors.Capability = "sends_mail"

var routeSpec = components.Spec{
	Type: "test.route", Title: "Route", Role: components.Transformer, Category: components.Flow,
	Inputs: []components.Port{{Name: script.In}},
	MoreOutputs: func(properties map[string]json.RawMessage) (outlets []components.Port) {
		var cases []string
		_ = json.Unmarshal(properties["cases"], &cases) // anything but a list names no outlet
		for _, name := range cases {
			outlets = append(outlets, components.Port{Name: name, Optional: true})
		}
		return outlets
	},
	Properties: []components.Property{
		{Name: "connection", Label: "Mail server", Kind: components.Connection, Needs: sendsMail},
		{Name: "cases", Label: "Cases", Kind: components.Names},
	},
	New: func() components.Step { return &routeStep{} },
}

var mailDriver = connectors.Driver{
	Kind: "testmail", Title: "Test mail", Capabilities: []connectors.Capability{sendsMail},
	OpenService: func(context.Context, connectors.Endpoint) (connectors.Service, error) {
		return nil, errors.ErrUnsupported
	},
}

const routeOrders = `"name": "Routes", "nodes": [
	{"id": "read", "type": "file.read", "name": "Orders", "properties": {"path": "orders.csv"}},
	{"id": "route", "type": "test.route", "name": "By size", "properties": {"cases": ["small", "large"]}},
	{"id": "write", "type": "file.write", "name": "Keep", "properties": {"path": "out.csv"}}],
	"links": [{"from": "read", "to": "route"}]`

// openExtended shows a project with the component, the driver, and the connection "post" of that driver.
func openExtended(t *testing.T) *fixture {
	f := newFixture(t, routeOrders)
	var err error
	f.toolbox.Components, err = components.NewRegistry(append(builtin.Specs(), routeSpec)...)
	require.NoError(t, err)
	f.toolbox.Drivers = append(f.toolbox.Drivers, mailDriver)
	require.NoError(t, f.store("loads.stv").Connections.Save(projectstore.Connection{Name: "post", URL: "testmail://mail.invalid"}))
	f.show()
	return f
}

func TestOutletsThatPropertiesNameAreShownAndCanBeLinked(t *testing.T) {
	f := openExtended(t)
	f.Find("small")
	f.Find("large")

	f.Click("By size")
	f.Expect("By size gives 1 column.")
	f.Click("Edit", "Link to…")
	f.Expect("Keep small → in")
	f.Click("large → in")
	require.Contains(t, f.script().Links, script.Link{From: "route.large", To: "write"})
}

func TestAPropertyIsOfferedOnlyTheConnectionsThatItNeeds(t *testing.T) {
	f := openExtended(t)
	f.Click("By size")
	f.dropDown("Mail server")
	require.Equal(t, "(none) post Test mail Add… Edit list…", f.Text())
	f.Click("post")
	f.requireProperty("route", "connection", `"post"`)

	f.dropDown("Mail server")
	f.Click("Add…")
	f.Expect("Kind Test mail")
	require.NotContains(t, f.Text(), "Verify…", "only a database can be verified")
}

func TestAServiceIsNeitherADatabaseNorAStore(t *testing.T) {
	f := openExtended(t)
	f.Click("Databases")
	require.Equal(t, 2, strings.Count(f.Text(), "SQLite"), "in the browser, and among the connections")
	require.Equal(t, 1, strings.Count(f.Text(), "Test mail"), "only among the connections")

	f.Click("File", "Data sources…", "Add…", "Folder", "SFTP or S3 folder", "The default credentials")
	require.Equal(t, "The default credentials", f.Text())
}

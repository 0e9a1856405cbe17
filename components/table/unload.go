package table

import (
	"context"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/record"
)

// unloads tells whether the rows go through a store. A preview and a rehearsal must write no file.
func (r *reader) unloads(node components.Node) bool {
	return r.Store != "" && !node.Designing() && !node.Rehearsing()
}

func (r *reader) checkUnloads(node components.Node, session connectors.Session) error {
	_, able := session.(connectors.Unloader)
	if node.Rehearsing() { // its session hides the real one's capabilities
		able = session.Dialect().LoadsFromStore
	}
	if r.Store != "" && !able {
		return components.InvalidPropertyf("s3_connection", "this database cannot unload rows to S3; leave it empty")
	}
	return nil
}

// unload passes on the selected rows.
func (r *reader) unload(ctx context.Context, node components.Node, session connectors.Session, use func(cells [][]byte) error) error {
	store, err := node.OpenStore(ctx, r.Store, "")
	if err != nil {
		return components.ErrorIn("s3_connection", err)
	}
	return r.each(ctx, unloading{Session: session, Reader: session.(connectors.Reader), store: store, node: node}, "", use)
}

// unloading is a session whose Read goes through a store.
type unloading struct {
	connectors.Session
	connectors.Reader
	store connectors.Store
	node  components.Node
}

func (u unloading) Read(ctx context.Context, query string, schema record.Schema, use func(cells [][]byte) error) error {
	unload := connectors.Unload{Query: query, Schema: schema, Store: u.store, Log: u.node.Log}
	return u.Session.(connectors.Unloader).Unload(ctx, unload, use)
}

package workspace

import (
	"context"
	"maps"

	"stevedore/internal/workspace/verify"
)

// NewVerifier connects to a connection as a run would find it. The store may be empty.
func (w *Workspace) NewVerifier(ctx context.Context, setup Setup, connection, store string) (*verify.Verifier, error) {
	e, err := w.Engine(setup)
	if err != nil {
		return nil, err
	}
	return verify.New(ctx, e, connection, store)
}

// NewAddressVerifier does the same for an address, saved or not.
func (w *Workspace) NewAddressVerifier(ctx context.Context, setup Setup, address Address, store string) (*verify.Verifier, error) {
	if address.Password == "" && address.Path == "" {
		address.Password, _ = w.passwords.Get(address.URL())
	}
	if address.Path != "" {
		address = w.portable(address, w.Dir())
	}
	const name = "(form)"
	given := map[string]string{name: address.URL()}
	maps.Copy(given, setup.Connections)
	setup.Connections = given
	return w.NewVerifier(ctx, setup, name, store)
}

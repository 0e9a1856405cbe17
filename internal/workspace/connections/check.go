package connections

import (
	"context"
	"io"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

// Test connects to a named connection, and returns the server's version.
func (r *Resolver) Test(ctx context.Context, name string) (version string, err error) {
	secrets := r.manager.config.Secrets
	driver, target, err := r.Connection(ctx, name)
	if err != nil {
		return "", secrets.Error(err)
	}
	version, err = check(ctx, driver, target)
	return version, secrets.Error(err)
}

// Browse passes a read-only session to use, for lists of schemas and tables.
// For a store, and for a database that cannot list what it holds, use is not called.
func (r *Resolver) Browse(ctx context.Context, name string, use func(connectors.Browser) error) error {
	secrets := r.manager.config.Secrets
	driver, target, err := r.Connection(ctx, name)
	if err != nil {
		return secrets.Error(err)
	}
	if driver.OpenService != nil {
		return errcode.InvalidProperty.Errorf("the connection %s (%s) is not a database, so it has no tables to list", name, driver.Title)
	}
	return secrets.Error(browse(ctx, driver, target, use))
}

// ListFolder lists a folder of a store or, if that is empty, the one that the store starts from.
func (r *Resolver) ListFolder(ctx context.Context, name, folder string, limit int) (listed string, _ []connectors.Object, err error) {
	driver, target, err := r.Connection(ctx, name)
	if err != nil {
		return "", nil, err
	}

	cannotList := errcode.InvalidProperty.Errorf("the connection %s (%s) has no folders to list", name, driver.Title)
	if driver.OpenStore == nil {
		return "", nil, cannotList
	}

	store, err := driver.OpenStore(ctx, connectors.Endpoint{URL: target, ReadOnly: true})
	if err != nil {
		return "", nil, err
	}
	if closer, mustClose := store.(io.Closer); mustClose {
		defer closer.Close()
	}

	lister, canList := store.(connectors.FolderLister)
	if !canList {
		return "", nil, cannotList
	}
	if folder == "" {
		folder, err = lister.StartFolder(ctx)
		if err != nil {
			return "", nil, err
		}
	}

	entries, err := lister.ListFolder(ctx, folder, limit)
	return folder, entries, err
}

// check connects to any kind of connection, and says what it reached.
func check(ctx context.Context, driver *connectors.Driver, target string) (reached string, err error) {
	endpoint := connectors.Endpoint{URL: target, ReadOnly: true}
	switch {
	case driver.OpenStore != nil:
		store, err := driver.OpenStore(ctx, endpoint)
		if err != nil {
			return "", err
		}
		if closer, mustClose := store.(io.Closer); mustClose {
			defer closer.Close()
		}
		return store.Check(ctx)

	case driver.OpenService != nil:
		service, err := driver.OpenService(ctx, endpoint)
		if err != nil {
			return "", err
		}
		defer service.Close()
		return service.Check(ctx)
	}

	err = browse(ctx, driver, target, func(browser connectors.Browser) (err error) {
		reached, err = browser.Version(ctx)
		return err
	})
	return reached, err
}

func browse(ctx context.Context, driver *connectors.Driver, target string, use func(connectors.Browser) error) error {
	if driver.Open == nil {
		return nil
	}

	session, err := driver.Open(ctx, connectors.Endpoint{URL: target, ReadOnly: true})
	if err != nil {
		return err
	}
	defer session.Close()

	if browser, ok := session.(connectors.Browser); ok {
		return use(browser)
	}

	return nil
}

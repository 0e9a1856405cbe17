package vertica

import (
	"context"

	"stevedore/connectors"
)

// OpenAsIfDistant logs in as if every node were another machine.
func OpenAsIfDistant(ctx context.Context, url string) (connectors.Session, error) {
	login, err := parseLogin(url)
	if err != nil {
		return nil, err
	}
	login.isLocal = func(string) bool { return false }
	return openSession(ctx, login, nil)
}

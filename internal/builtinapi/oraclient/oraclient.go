// Package oraclient is the only caller of Oracle's client library, so that a test can replace it.
package oraclient

import (
	"context"
	"database/sql/driver"

	"github.com/godror/godror"
)

// Dialer logs in.
type Dialer func(godror.ConnectionParams) (driver.Conn, error)

type dialerKey struct{}

// WithDialer returns a context under which Connect uses dial.
func WithDialer(ctx context.Context, dial Dialer) context.Context {
	return context.WithValue(ctx, dialerKey{}, dial)
}

// Connect logs in, and returns as soon as the context ends, which the library itself does not.
func Connect(ctx context.Context, params godror.ConnectionParams) (driver.Conn, error) {
	dial, replaced := ctx.Value(dialerKey{}).(Dialer)
	if !replaced {
		dial = func(params godror.ConnectionParams) (driver.Conn, error) {
			return godror.NewConnector(params).Connect(context.Background())
		}
	}

	type outcome struct {
		conn driver.Conn
		err  error
	}
	done := make(chan outcome)
	go func() {
		conn, err := dial(params)
		repairSignalHandlers()
		select {
		case done <- outcome{conn, err}:
		case <-ctx.Done():
			if err == nil {
				_ = conn.Close() // the caller has gone
			}
		}
	}()
	select {
	case result := <-done:
		return result.conn, result.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

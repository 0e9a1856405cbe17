// Package pgwire is what the servers that speak PostgreSQL's protocol have in
// common: logging in, statements, transactions and the meaning of their errors.
package pgwire

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"stevedore/connectors"
	"stevedore/connectors/cleartext"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// TLSOption is the connection form's choice of encryption. The first mode is the default of a URL.
func TLSOption(modes ...string) connectors.Option {
	initial := "verify-full"
	if modes[0] == initial {
		initial = ""
	}
	return connectors.Option{
		Name: "sslmode", Label: "TLS", Choices: modes, Initial: initial,
		Help: "verify-full checks the server's certificate and its name, and verify-ca only the certificate. The others check nothing.",
		ChoiceLabels: map[string]string{
			"prefer": "If the server has it (prefer)", "disable": "Off (disable)",
			"require": "On, with no check (require)", "verify-ca": "Check the certificate (verify-ca)",
			"verify-full": "Check the certificate and the name (verify-full)",
		},
	}
}

// Conn is the part of a connectors.Session that does not depend on the server's catalog.
type Conn struct {
	Wire     *pgconn.PgConn
	Exposure cleartext.Exposure
}

// Connect logs in, through the tunnel unless that is nil. configure may change the settings first.
func Connect(ctx context.Context, url string, tunnel connectors.Tunnel, configure func(*pgconn.Config)) (Conn, error) {
	config, err := pgconn.ParseConfig(escapeSpaces(url))
	if err != nil {
		if cause := errors.Unwrap(err); cause != nil { // the outer error quotes the URL
			return Conn{}, errcode.InvalidURL.Errorf("the connection's settings are not valid: %w", cause)
		}
		return Conn{}, errcode.InvalidURL.Errorf("the connection's settings are not valid")
	}

	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 15 * time.Second
	}

	config.RuntimeParams["client_encoding"] = "UTF8"
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "stevedore")
	configure(config)
	if tunnel != nil {
		config.DialFunc = tunnel.DialContext
		// The host's name may mean something only at the tunnel's far end.
		config.LookupFunc = func(_ context.Context, host string) ([]string, error) { return []string{host}, nil }
	}

	guard := guardPassword(config)
	wire, err := pgconn.ConnectConfig(ctx, config)
	if err == nil {
		return Conn{Wire: wire, Exposure: guard.latest}, nil
	}

	if ctx.Err() != nil {
		return Conn{}, ctx.Err()
	}
	if tlsErr := guard.classify(config, err); tlsErr != nil {
		return Conn{}, tlsErr
	}

	return Conn{}, connectError(config, err)
}

// Exec runs one statement. The extended protocol makes the server refuse a second one.
func (c Conn) Exec(ctx context.Context, statement string) (connectors.Result, error) {
	result := connectors.Result{First: record.Value{Null: true}}
	if err := c.Exposure.CheckStatement(statement); err != nil {
		return result, err
	}

	reader := c.Wire.ExecParams(ctx, statement, nil, nil, nil, nil)
	for ; reader.NextRow(); result.Rows++ {
		if values := reader.Values(); result.Rows == 0 && len(values) > 0 {
			result.First = valueOf(reader.FieldDescriptions()[0], values[0])
		}
	}

	tag, err := reader.Close()
	result.Rows = max(result.Rows, tag.RowsAffected())
	return result, Classify(ctx, err)
}

func valueOf(field pgconn.FieldDescription, text []byte) record.Value {
	as, _ := TypeOf(field.DataTypeOID, field.TypeModifier)
	if text == nil {
		return record.Value{Type: as, Null: true}
	}
	if value, err := record.ParseValue(string(text), as); err == nil {
		return value
	}
	return record.TextValue(string(text)) // such as the date "infinity"
}

// Rows returns a small result as text, with NULL as the empty text.
func (c Conn) Rows(ctx context.Context, query string, args ...string) ([][]string, error) {
	params := make([][]byte, len(args))
	for i, arg := range args {
		params[i] = []byte(arg)
	}
	result := c.Wire.ExecParams(ctx, query, params, nil, nil, nil).Read()
	rows := make([][]string, len(result.Rows))
	for i, values := range result.Rows {
		for _, value := range values {
			rows[i] = append(rows[i], string(value))
		}
	}
	return rows, Classify(ctx, result.Err)
}

// List returns the first column of a small result.
func (c Conn) List(ctx context.Context, query string, args ...string) ([]string, error) {
	rows, err := c.Rows(ctx, query, args...)
	list := make([]string, len(rows))
	for i, row := range rows {
		list[i] = row[0]
	}
	return list, err
}

// Run sends statements of our own, in one round trip.
func (c Conn) Run(ctx context.Context, statements string) error {
	return Classify(ctx, c.Wire.Exec(ctx, statements).Close())
}

// Begin starts a transaction.
func (c Conn) Begin(ctx context.Context) error { return c.Run(ctx, "BEGIN") }

// InTransaction tells whether one is open.
func (c Conn) InTransaction() bool { return c.Wire.TxStatus() != 'I' }

// Commit tells a refusal, after which nothing was kept, from a lost reply, after which nobody knows.
func (c Conn) Commit(ctx context.Context) error {
	results, err := c.Wire.Exec(ctx, "COMMIT").ReadAll()
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	switch {
	case refused && isConflict(refusal):
		return Classify(ctx, err)
	case refused && refusal.Severity != "FATAL" && refusal.Severity != "PANIC":
		return errcode.CommitFailed.Errorf("the commit was refused, so nothing was kept: %s", Describe(refusal))
	case err != nil:
		return errcode.CommitUnknown.Errorf("the reply to COMMIT was lost; look in the table before you run again: %w", err)
	case results[0].CommandTag.String() == "ROLLBACK":
		return errcode.CommitFailed.Errorf("an earlier statement failed, so the server rolled back")
	}

	return nil
}

// Close ends the session, which rolls back an open transaction.
func (c Conn) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if !c.Wire.IsClosed() && !c.Wire.IsBusy() && c.InTransaction() {
		_ = c.Run(ctx, "ROLLBACK") // frees the locks before Close returns; disconnecting does the rest
	}
	err := c.Wire.Close(ctx)
	select { // a cancelled statement is being stopped in the background
	case <-c.Wire.CleanupDone():
	case <-ctx.Done():
	}
	return err
}

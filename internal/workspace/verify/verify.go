// Package verify checks a connector against a user's own server, in tables that it creates and drops.
// The conformance suite runs the same checks.
package verify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine"
)

// Outcome is how a check ended.
type Outcome string

// The outcomes.
const (
	Held     Outcome = "held"
	Failed   Outcome = "failed"
	NotTried Outcome = "not tried"
)

// Result is one check's outcome. It holds no secret.
type Result struct {
	Claim   string  `json:"claim"`
	Outcome Outcome `json:"outcome"`
	Detail  string  `json:"detail,omitempty"`
}

// Report is the results of all the checks that were reached.
type Report struct {
	Results []Result `json:"results"`
	// LeftBehind lists the scratch tables that could not be dropped.
	LeftBehind []string `json:"left_behind,omitempty"`
}

// Count returns the number of checks that ended one way.
func (r Report) Count(outcome Outcome) (count int) {
	for _, result := range r.Results {
		if result.Outcome == outcome {
			count++
		}
	}
	return count
}

// Summary returns the counts as a sentence.
func (r Report) Summary() string {
	return fmt.Sprintf("Held: %d. Failed: %d. Not tried: %d.", r.Count(Held), r.Count(Failed), r.Count(NotTried))
}

// Plan is what a user is told before anything is done.
const Plan = "This creates small tables named " + tablePrefix +
	"… in the connection's default schema, loads them, reads them back and drops them. It touches no other table."

// Check is one claim, and the way to try it.
type Check struct {
	Claim string
	// ViaStore says that its rows go through the store.
	ViaStore bool
	run      func(ctx context.Context, s *scratch) error
}

// Verifier tries one connection.
type Verifier struct {
	engine            *engine.Engine
	connection, store string
	driver            *connectors.Driver
	dialect           connectors.Dialect
}

// New connects once, and changes nothing. The store is the connection through which rows can be loaded, or empty.
func New(ctx context.Context, e *engine.Engine, connection, store string) (*Verifier, error) {
	driver, url, err := e.Host.Connection(ctx, connection)
	if err != nil {
		return nil, e.Secrets.Error(err)
	}

	if driver.Open == nil {
		return nil, errcode.WrongUsage.Errorf(
			"%s has no tables to verify; test it instead, or name it as the store when you verify a database", driver.Title)
	}

	session, err := driver.Open(ctx, connectors.Endpoint{URL: url})
	if err != nil {
		return nil, e.Secrets.Error(err)
	}
	defer session.Close()

	if store != "" && !session.Dialect().LoadsFromStore {
		return nil, errcode.WrongUsage.Errorf("%s cannot fetch rows from a store; name none", driver.Title)
	}

	v := &Verifier{engine: e, connection: connection, store: store, driver: driver, dialect: session.Dialect()}
	if store == "" {
		return v, nil
	}

	opened, err := v.openStore(ctx)
	if err != nil {
		return nil, e.Secrets.Error(err)
	}

	closeStore(opened)
	return v, nil
}

func closeStore(store connectors.Store) {
	if closer, ok := store.(io.Closer); ok {
		_ = closer.Close() // no check depends on it
	}
}

// openStore opens the store that was named.
func (v *Verifier) openStore(ctx context.Context) (connectors.Store, error) {
	driver, url, err := v.engine.Host.Connection(ctx, v.store)
	if err != nil {
		return nil, err
	}
	if driver.OpenStore == nil {
		return nil, errcode.WrongUsage.Errorf("the connection %s is to %s, which holds no files; name one to S3", v.store, driver.Title)
	}
	return driver.OpenStore(ctx, connectors.Endpoint{URL: url})
}

// Checks lists those that every database gets, and then the connector's own.
func (v *Verifier) Checks() []Check {
	checks := slices.Concat(loadChecks, otherChecks)
	if v.dialect.LoadsFromStore {
		for _, check := range loadChecks {
			checks = append(checks, Check{Claim: check.Claim + ", through the store", ViaStore: true, run: check.run})
		}
	}

	if v.driver.Probes == nil {
		return checks
	}

	for _, probe := range v.driver.Probes() {
		run := func(ctx context.Context, s *scratch) error { return probe.Run(ctx, s) }
		checks = append(checks, Check{Claim: probe.Claim, ViaStore: probe.NeedsStore, run: run})
	}

	return checks
}

// Try runs one check, and drops its tables. It also returns those that it could not drop.
func (v *Verifier) Try(ctx context.Context, check Check) (result Result, leftBehind []string) {
	if check.ViaStore && v.store == "" {
		return Result{Claim: check.Claim, Outcome: NotTried, Detail: "no store was named"}, nil
	}

	s := &scratch{Verifier: v, viaStore: check.ViaStore}
	err := check.run(ctx, s)
	s.closeStores()
	leftBehind = s.dropTables(ctx)

	result = Result{Claim: check.Claim, Outcome: Held}
	if err != nil {
		result.Outcome = Failed
		result.Detail = v.engine.Secrets.Redact(err.Error())
	}

	if _, skipped := errors.AsType[connectors.NotTriedError](err); skipped {
		result.Outcome = NotTried
	}

	return result, leftBehind
}

// Run tries every check, and passes on each result as it comes. After an error, the report has what was done until then.
func (v *Verifier) Run(ctx context.Context, onResult func(Result)) (Report, error) {
	var report Report
	created, leftBehind := v.Try(ctx, Check{run: createsTable})
	report.LeftBehind = leftBehind
	if ctx.Err() != nil {
		return report, ctx.Err()
	}

	if created.Outcome != Held {
		return report, errcode.SQLFailed.Errorf(
			"a scratch table cannot be created in the connection's default schema, so nothing was tried: %s", created.Detail)
	}

	if len(leftBehind) > 0 {
		return report, errcode.SQLFailed.Errorf("the scratch table %s cannot be dropped, so no more were created", leftBehind[0])
	}

	for _, check := range v.Checks() {
		result, leftBehind := v.Try(ctx, check)
		report.LeftBehind = append(report.LeftBehind, leftBehind...)
		if ctx.Err() != nil {
			return report, ctx.Err()
		}
		report.Results = append(report.Results, result)
		onResult(result)
	}

	return report, nil
}

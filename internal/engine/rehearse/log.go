// Package rehearse makes a dry run of an ordinary one: its sessions never commit, and its files stay in the temporary folder.
// So a component needs almost no code for a rehearsal.
package rehearse

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/secret"
	"stevedore/internal/sqltext"
)

const mostListed = 10_000

// Log gathers what a rehearsal adds to its report. Any goroutine may use it.
type Log struct {
	Secrets *secret.Redactor

	mu     sync.Mutex
	report runreport.Rehearsal
	// skippedTables are those that DDL which was not run would have made or altered, in lower case.
	skippedTables []string
	// skippedProgram says that a procedure or block was not run, which could have made any table.
	skippedProgram bool
	// skippedCommand says the same of a command, which could also have made any file.
	skippedCommand bool
}

// Report returns a copy of the lists so far.
func (l *Log) Report() *runreport.Rehearsal {
	l.mu.Lock()
	defer l.mu.Unlock()
	return &runreport.Rehearsal{SQL: append([]string{}, l.report.SQL...), Unchecked: append([]string{}, l.report.Unchecked...)}
}

// Unchecked lists something that could make a run end otherwise.
func (l *Log) Unchecked(what string) {
	what = fmt.Sprintf("%.300s", l.Secrets.Redact(what))
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.report.Unchecked) < mostListed && !slices.Contains(l.report.Unchecked, what) {
		l.report.Unchecked = append(l.report.Unchecked, what)
	}
}

// WouldSend lists a statement that a run would send.
func (l *Log) WouldSend(statement string) {
	statement = l.Secrets.Redact(statement)
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.report.SQL) < mostListed {
		l.report.SQL = append(l.report.SQL, statement)
	}
}

// SkippedSQL notes the tables that a statement which was not run would have made or altered.
func (l *Log) SkippedSQL(statement string, dialect connectors.Dialect) {
	tables, callsProgram := sqltext.Defined(statement, dialect)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.skippedTables = append(l.skippedTables, tables...)
	l.skippedProgram = l.skippedProgram || callsProgram
}

// SkippedCommand notes that a program was not run.
func (l *Log) SkippedCommand() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.skippedCommand = true
}

func (l *Log) hasSkippedCommand() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.skippedCommand
}

// MayDefine tells whether a statement that was not run could have made or altered a table.
func (l *Log) MayDefine(table string) bool {
	return l.mayDefineAny(func(name string) bool { return strings.EqualFold(name, table) })
}

func (l *Log) mayDefineAny(matches func(name string) bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.skippedProgram || slices.ContainsFunc(l.skippedTables, matches)
}

// ErrCannotGoOn ends a rehearsal without a failure.
var ErrCannotGoOn = errors.New("the rehearsal can go no further")

// ReviewError turns a stage's error into ErrCannotGoOn if it is about a table or column that skipped SQL may have made,
// or about a file or table that a skipped command may have.
// firstNode is the path of the stage's first node.
func (l *Log) ReviewError(firstNode string, err error) error {
	isMissing := errcode.FileNotFound.Is(err) || errcode.TableNotFound.Is(err)
	if isMissing && l.hasSkippedCommand() {
		l.Unchecked(fmt.Sprintf("the stage of %s and all that follows it, which need what a command may make (%v)", firstNode, err))
		return ErrCannotGoOn
	}

	if !errcode.TableNotFound.Is(err) && !errcode.ColumnMismatch.Is(err) && !errcode.UnknownColumn.Is(err) {
		return err
	}
	isInError := func(name string) bool {
		return regexp.MustCompile(`(?i)(^|\W)` + regexp.QuoteMeta(name) + `($|\W)`).MatchString(err.Error())
	}
	if !l.mayDefineAny(isInError) {
		return err
	}
	l.Unchecked(fmt.Sprintf("the stage of %s and all that follows it, which need what earlier SQL would make (%v)", firstNode, err))
	return ErrCannotGoOn
}

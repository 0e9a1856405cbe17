package mysql

import (
	"cmp"
	"context"
	"database/sql/driver"
	"regexp"
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/connectors/sqlscan"
)

// This file runs the statements that are given to Exec.

var (
	// countingVerbs report the rows that they change. The driver gives either that count or a result, never both.
	countingVerbs = []string{"INSERT", "UPDATE", "DELETE", "REPLACE", "LOAD", "CREATE", "ALTER"}
	queryVerbs    = []string{"SELECT", "(", "TABLE", "VALUES", "SHOW", "EXPLAIN", "DESCRIBE", "DESC"}
	// committingVerbs commit the open transaction, unless they are about a temporary table.
	committingVerbs = []string{
		"ALTER", "ANALYZE", "CHECK", "CREATE", "DROP", "FLUSH", "GRANT", "INSTALL", "LOCK", "OPTIMIZE", "RENAME", "REPAIR", "RESET",
		"REVOKE", "TRUNCATE", "UNINSTALL",
	}
)

func (s *session) Exec(ctx context.Context, statement string) (connectors.Result, error) {
	none := connectors.Result{First: record.Value{Null: true}}
	if strings.HasPrefix(statement, lockPrefix) {
		s.transaction.holdsLocks = true
		return none, s.takeLock(ctx, statement)
	}

	scanned := sqlscan.Scan(statement, s.dialect())
	if err := s.checkAllowed(statement, scanned); err != nil {
		return none, err
	}

	isQuery := slices.Contains(queryVerbs, scanned.Verb)
	if s.snapshot != nil && (isQuery || scanned.Verb == "WITH") {
		return s.execInSnapshot(ctx, statement)
	}

	s.transaction.hasRunQuery = s.transaction.hasRunQuery || isQuery
	s.transaction.hasWritten = s.transaction.hasWritten || !isQuery && scanned.Verb != "SET"
	exec := s.execAndReport
	if s.transaction.hasLoaded && (scanned.Verb == "CALL" || scanned.Verb == "EXECUTE") {
		exec = s.execWithinTransaction
	}

	result, err := exec(ctx, statement, scanned)
	if err == nil && slices.Contains([]string{"SET", "CALL", "EXECUTE", "USE", ""}, scanned.Verb) {
		err = s.checkSettings(ctx)
	}

	return result, err
}

// TryExec needs no savepoint, since the server undoes a statement that fails.
func (s *session) TryExec(ctx context.Context, statement string) (result connectors.Result, refusal, err error) {
	result, err = s.Exec(ctx, statement)
	const mixOfTwo, mixOfThree, mixOfMany = 1267, 1270, 1271 // "Illegal mix of collations"
	if hasCode(err, mixOfTwo, mixOfThree, mixOfMany) {
		return result, errcode.InvalidValue.Errorf("has a character that its column's character set lacks"), nil
	}
	if refused := asRowError(err); refused != nil {
		return result, refused.reason, nil
	}
	return result, nil, err
}

func (s *session) checkAllowed(statement string, scanned sqlscan.Statement) error {
	opening := scanned.Words[:min(len(scanned.Words), 4)] // as long as CREATE OR REPLACE TEMPORARY
	if scanned.Verb == "LOAD" && slices.Contains(opening, "LOCAL") {
		return errcode.InvalidProperty.Errorf("LOAD DATA LOCAL changes values with only a warning; use Read file and Write table")
	}

	commits := slices.Contains(committingVerbs, scanned.Verb) && !slices.Contains(opening, "TEMPORARY")
	if commits && s.transaction.hasLoaded {
		return errcode.WouldCommit.Errorf("%s would commit the rows that this stage has loaded, before it is known to succeed; "+
			"move it to an Execute SQL that runs after the load", scanned.Verb)
	}

	return s.exposure().CheckStatement(statement)
}

// execWithinTransaction finds out, by a savepoint, whether a procedure has committed or rolled back the loaded rows.
func (s *session) execWithinTransaction(ctx context.Context, statement string, scanned sqlscan.Statement) (connectors.Result, error) {
	if err := s.run(ctx, "SAVEPOINT stevedore_call"); err != nil {
		return connectors.Result{}, err
	}

	result, err := s.execAndReport(ctx, statement, scanned)
	if !s.hasRolledBack && hasCode(s.run(ctx, "RELEASE SAVEPOINT stevedore_call"), codeNoSavepoint) {
		return result, errcode.CommitUnknown.Errorf("the %s has ended the load's transaction, by a COMMIT, a ROLLBACK or DDL; "+
			"look in the table before you run again, and move it to an Execute SQL that runs after the load", scanned.Verb)
	}

	return result, err
}

func (s *session) execAndReport(ctx context.Context, statement string, scanned sqlscan.Statement) (connectors.Result, error) {
	result, err := s.execScanned(ctx, statement, scanned)
	if err != nil {
		return result, err
	}
	return result, s.reportWarnings(ctx)
}

func (s *session) execScanned(ctx context.Context, statement string, scanned sqlscan.Statement) (connectors.Result, error) {
	changesRows := slices.Contains(countingVerbs, scanned.Verb) || scanned.Verb == "WITH" && changesAfterWith(scanned.Words)
	if !changesRows || scanned.Has("RETURNING") {
		return s.firstValue(ctx, statement)
	}

	exec := s.exec
	if scanned.Verb == "CREATE" || scanned.Verb == "ALTER" {
		exec = s.createTable
	}

	rows, err := exec(ctx, statement)
	if hasCode(err, codeHasChildRows) && wholeTableDelete.MatchString(statement) {
		rows, err = s.deleteSelfReferring(ctx, statement, err)
	}

	return connectors.Result{Rows: rows, First: record.Value{Null: true}}, err
}

// createTable allows a table of some hundred text columns, which InnoDB refuses because a row of it might be too large.
// Such a row is then refused when it comes.
func (c *conn) createTable(ctx context.Context, statement string) (int64, error) {
	rows, err := c.exec(ctx, statement)
	if !hasCode(err, codeRowTooLarge) || c.run(ctx, "SET innodb_strict_mode = OFF") != nil {
		return rows, err
	}

	rows, err = c.exec(ctx, statement)
	return rows, cmp.Or(err, c.run(ctx, "SET innodb_strict_mode = DEFAULT"))
}

// changesAfterWith looks for the verb that follows the common table expressions.
func changesAfterWith(words []string) bool {
	depth := 0
	for _, word := range words {
		switch {
		case word == "(":
			depth++
		case word == ")":
			depth--
		case depth == 0 && (word == "SELECT" || word == "UPDATE" || word == "DELETE"):
			return word != "SELECT"
		}
	}
	return false
}

// firstValue runs a statement that may have a result, and counts its rows.
func (c *conn) firstValue(ctx context.Context, statement string) (connectors.Result, error) {
	result := connectors.Result{First: record.Value{Null: true}}
	read := func(rows driver.Rows) error {
		schema := c.schemaOf(rows)
		return eachRow(rows, func(values []driver.Value) error {
			if result.Rows == 0 && len(values) > 0 {
				result.First = valueOf(c.newDecoder(rows, schema).decode(values)[0], schema[0].Type)
			}
			result.Rows++
			return nil
		})
	}

	if sqlscan.Scan(statement, c.dialect()).Verb == "SELECT" {
		return result, c.queryExactly(ctx, statement, read)
	}

	return result, c.query(ctx, statement, read)
}

func valueOf(text []byte, as record.Type) record.Value {
	if text == nil {
		return record.Value{Type: as, Null: true}
	}
	if value, err := record.ParseValue(string(text), as); err == nil {
		return value
	}
	return record.TextValue(string(text)) // such as a zero date
}

var wholeTableDelete = regexp.MustCompile(`^DELETE FROM ` + qualifiedPattern.String() + `$`)

// deleteSelfReferring empties a table whose rows refer to one another. The server checks each row as it deletes it,
// so those references are cleared first.
func (s *session) deleteSelfReferring(ctx context.Context, statement string, refusal error) (int64, error) {
	t, err := s.mustDescribe(ctx, tablesIn(statement)[0])
	if err != nil {
		return 0, err
	}

	var cleared []string
	for _, key := range t.foreignKeys(t.Name) {
		at := slices.IndexFunc(key.Columns, func(name string) bool { return !t.column(name).NotNull })
		if key.Parent == t.Name && at >= 0 {
			cleared = append(cleared, quote(key.Columns[at])+" = NULL")
		}
	}

	if len(cleared) == 0 || !s.transaction.isOpen {
		return 0, refusal
	}

	if err := s.run(ctx, "UPDATE "+quoteTable(t.Name)+" SET "+strings.Join(cleared, ", ")); err != nil {
		return 0, err
	}

	return s.exec(ctx, statement)
}

func (s *session) reportWarnings(ctx context.Context) error {
	if s.onNotice == nil {
		return nil
	}

	warnings, err := s.warnings(ctx)
	for _, w := range warnings {
		if !slices.Contains(deprecationCodes, w.code) && w.code != codeKeyNameIgnored { // a copy would give these for each table
			s.onNotice(w.level + ": " + w.message)
		}
	}

	return err
}

// checkSettings refuses a change to how the server reads SQL, or to when it commits. Any other lasts until restoreSettings.
func (s *session) checkSettings(ctx context.Context) error {
	s.mayDiffer = true
	rows, err := s.rows(ctx, "SELECT @@sql_mode, @@character_set_client, @@autocommit, database() LIMIT 1")
	if err != nil {
		return err
	}

	mode, characterSet, autocommits, database := rows[0][0], rows[0][1], rows[0][2] == "1", rows[0][3]
	var changed string
	switch {
	case strings.Contains(mode, "NO_BACKSLASH_ESCAPES"), strings.Contains(mode, "ANSI_QUOTES"):
		changed = "how sql_mode reads quotes and backslashes"
	case !strings.HasPrefix(characterSet, "utf8"):
		changed = "the connection's character set, which is UTF-8"
	case autocommits == s.transaction.isOpen:
		changed = "autocommit; use the autocommit of Execute SQL"
	case !strings.EqualFold(database, s.database):
		changed = "the connection's database; write database.table instead"
	default:
		return nil
	}

	s.close()
	return errcode.InvalidProperty.Errorf("SQL may not change %s", changed)
}

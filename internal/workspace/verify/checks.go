package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/expr/template"
)

// loadChecks depend on how the rows reach the server, so they are repeated through a store.
var loadChecks = []Check{
	{Claim: "every type comes back as it was loaded", run: typesRoundTrip},
	{Claim: "NULL is told from the empty text and from its own spellings", run: nullIsNotEmpty},
	{Claim: "a large text that is not ASCII comes back whole", run: largeTextRoundTrips},
	{Claim: "a value that would be rounded or cut is rejected, and the other rows load", run: inexactValuesAreRejected},
	{Claim: "upsert updates and inserts, and the last row with a key wins", run: upserts},
	{Claim: "a replace that fails leaves the old rows", run: rollsBack},
}

var otherChecks = []Check{
	{Claim: "a row that breaks a key or a check is rejected, and the other rows load", run: refusalsAreRejected},
	{Claim: "with autocommit, a statement stays when a later one fails", run: autocommits},
}

func createsTable(ctx context.Context, s *scratch) error {
	_, err := s.create(ctx, "id integer")
	return err
}

// rowsOf reads "NULL" as NULL.
func rowsOf(texts ...[]string) [][]*string {
	rows := make([][]*string, len(texts))
	for i, row := range texts {
		rows[i] = make([]*string, len(row))
		for at, text := range row {
			if text != null {
				rows[i][at] = &text
			}
		}
	}
	return rows
}

// expectRejects compares each reject's row, from 1, and code.
func expectRejects(rejects []record.Reject, expected ...string) error {
	var found, explained []string
	for _, reject := range rejects {
		found = append(found, fmt.Sprint(reject.Line, " ", reject.Code))
		explained = append(explained, fmt.Sprintf("%d %s (%s %s)", reject.Line, reject.Code, reject.Field, reject.Reason))
	}
	if slices.Equal(found, expected) {
		return nil
	}
	return fmt.Errorf("the rejected rows are [%s], and should be [%s]", strings.Join(explained, ", "), strings.Join(expected, ", "))
}

// load sends texts to the columns id and memo, and expects some rejects.
func (s *scratch) load(ctx context.Context, target settings, rows [][]*string, expected ...string) error {
	rejects, err := s.write(ctx, textColumns("id", "memo"), rows, target, s.viaStore)
	if err != nil {
		return err
	}
	return expectRejects(rejects, expected...)
}

func nullIsNotEmpty(ctx context.Context, s *scratch) error {
	table, err := s.create(ctx, "id integer, memo varchar(10)")
	if err != nil {
		return err
	}
	rows := [][]string{{"1", null}, {"2", ""}, {"3", `\N`}, {"4", " "}, {"5", "null"}}
	if err := s.load(ctx, settings{Table: table}, rowsOf(rows...)); err != nil {
		return err
	}
	if s.dialect.EmptyIsNull {
		rows[1][1] = null
	}
	return s.expectRows(ctx, table, rows...)
}

func largeTextRoundTrips(ctx context.Context, s *scratch) error {
	traits := s.driver.Traits
	table, err := s.create(ctx, "id integer, memo "+cmp.Or(traits.LargeText, "text"))
	if err != nil {
		return err
	}

	const phrase = "aé漢😀 z" // characters of 1 to 4 bytes, in an order that a driver's pieces will cut
	text := strings.Repeat(phrase, cmp.Or(traits.LargeTextBytes, 1<<20)/len(phrase))
	for _, target := range []settings{{Table: table}, {Table: table, Mode: "replace"}} {
		if err := s.load(ctx, target, rowsOf([]string{"1", text}, []string{"2", "é"})); err != nil {
			return err
		}
	}

	rows, err := s.Query(ctx, "SELECT id, memo FROM "+table+" ORDER BY 1")
	if err != nil {
		return err
	}
	if len(rows) != 2 {
		return fmt.Errorf("%d rows came back, of 2", len(rows))
	}

	if rows[0][1] != text || rows[1][1] != "é" {
		return fmt.Errorf("texts of %d and %d bytes came back changed, with %d and %d",
			len(text), len("é"), len(rows[0][1]), len(rows[1][1]))
	}

	return nil
}

func inexactValuesAreRejected(ctx context.Context, s *scratch) error {
	table, err := s.create(ctx, "id integer NOT NULL, amount decimal(5,2), code varchar(3)")
	if err != nil {
		return err
	}

	rows := rowsOf([]string{"1", "1.5", "abc"}, []string{"2", "1.0051", "a"}, []string{"3", "1000", "a"},
		[]string{"4", "1", "abc "}, []string{null, "1", "a"})
	rejects, err := s.write(ctx, textColumns("id", "amount", "code"), rows, settings{Table: table}, s.viaStore)
	if err != nil {
		return err
	}
	if err := expectRejects(rejects, "2 would_round", "3 out_of_range", "4 too_long", "5 null_not_allowed"); err != nil {
		return err
	}

	return s.expectRows(ctx, table, []string{"1", "1.50", "abc"})
}

func refusalsAreRejected(ctx context.Context, s *scratch) error {
	if s.driver.Traits.UnenforcedKeys {
		return connectors.NotTriedError("this database does not refuse such rows one by one")
	}
	table, err := s.create(ctx, "id integer PRIMARY KEY CHECK (id > 0), memo varchar(10)")
	if err != nil {
		return err
	}
	rows := rowsOf([]string{"1", "a"}, []string{"1", "b"}, []string{"0", "c"}, []string{"2", "d"})
	if err := s.load(ctx, settings{Table: table}, rows, "2 duplicate_key", "3 check_violation"); err != nil {
		return err
	}
	return s.expectRows(ctx, table, []string{"1", "a"}, []string{"2", "d"})
}

func upserts(ctx context.Context, s *scratch) error {
	table, err := s.create(ctx, "id integer PRIMARY KEY, memo varchar(10), kept varchar(10)")
	if err != nil {
		return err
	}

	oldRows := fmt.Sprintf("INSERT INTO %s VALUES (1, 'old', 'a'); INSERT INTO %[1]s VALUES (2, 'old', 'b')", table)
	if err := s.Exec(ctx, oldRows); err != nil {
		return err
	}

	rows := rowsOf([]string{"2", "new"}, []string{"3", "first"}, []string{null, "no key"}, []string{"3", "last"})
	if err := s.load(ctx, settings{Table: table, Mode: "upsert", Key: []string{"id"}}, rows, "3 null_not_allowed"); err != nil {
		return err
	}

	return s.expectRows(ctx, table, []string{"1", "old", "a"}, []string{"2", "new", "b"}, []string{"3", "last", null})
}

// failingSQL names a scratch table that is never created.
func (s *scratch) failingSQL() string { return "DELETE FROM " + s.NewTable() }

// expectFailureAt makes sure that a run got as far as the statement that was meant to fail.
func expectFailureAt(err error, place string) error {
	if err == nil {
		return errors.New("a statement on a table that does not exist succeeded")
	}
	if !strings.Contains(err.Error(), place) {
		return err
	}
	return nil
}

func rollsBack(ctx context.Context, s *scratch) error {
	table, err := s.create(ctx, "id integer, memo varchar(10)")
	if err != nil {
		return err
	}
	if err := s.load(ctx, settings{Table: table}, rowsOf([]string{"7", "old"})); err != nil {
		return err
	}
	err = s.load(ctx, settings{Table: table, Mode: "replace", PostSQL: s.failingSQL()}, rowsOf([]string{"1", "new"}))
	if err := expectFailureAt(err, "post_sql"); err != nil {
		return err
	}
	return s.expectRows(ctx, table, []string{"7", "old"})
}

func autocommits(ctx context.Context, s *scratch) error {
	table, err := s.create(ctx, "id integer")
	if err != nil {
		return err
	}
	sql := "INSERT INTO " + table + " VALUES (1); " + s.failingSQL()
	_, err = s.run(ctx, step{"sql", settings{Connection: template.Escape(s.connection), SQL: sql, Autocommit: true}})
	if err := expectFailureAt(err, "statement 2"); err != nil {
		return err
	}
	return s.expectRows(ctx, table, []string{"1"})
}

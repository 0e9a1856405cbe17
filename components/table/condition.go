package table

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/expr/template"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/sqltext"
)

// This file reads what a where or a query says about the rows that a mark covers.

const (
	columnPattern = `((?:\w+\.)?(?:\w+|"[^"]+"))`
	valuePattern  = `('(?:[^']|'')*'|-?[\d.]+|\$\{[^}:]+\})`
)

var (
	whereWord   = regexp.MustCompile(`(?i)(?:^|\s)where\s`)
	afterWhere  = regexp.MustCompile(`(?is)\s(?:order|group)\s+by\s(?:[^()']|\([^()]*\))*$`)
	andWord     = regexp.MustCompile(`(?i)\s+and\s+`)
	comparison  = regexp.MustCompile(`^\s*` + columnPattern + `\s*(=|<=?)\s*` + valuePattern + `\s*;?\s*$`)
	pastedNames = regexp.MustCompile(`\$\{[^}]+:ident\}|(?i:\b(?:from|join)\s+[\w."]*)\$\{[^}]+:raw\}`)
)

// conjuncts returns the parts of a condition that every row must meet, or nil if it is not that simple.
func conjuncts(written string, dialect connectors.Dialect) []string {
	words := sqltext.Words(written, dialect)
	for i, word := range words {
		isAlternative := slices.Contains([]string{"OR", "CASE", "UNION", "BETWEEN", "FILTER"}, word)
		isSubquery := word == "SELECT" && i > 0
		mayNegateGroup := word == "NOT" && slices.Contains(words[i:], "(")
		if isAlternative || isSubquery || mayNegateGroup {
			return nil
		}
	}

	parts := whereWord.Split(written, 2)
	if len(parts) == 1 && slices.Contains(words, "SELECT") {
		return nil
	}

	return andWord.Split(afterWhere.ReplaceAllString(parts[len(parts)-1], ""), -1)
}

// describeCondition fills in what the request says of the condition, and returns its watermark.Progress.ConditionDigest.
func (r *reader) describeCondition(request *watermark.Request, lookup template.Lookup) (conditionDigest string) {
	expand := func(text string) string {
		expanded, _ := sqltext.Statements(text, r.dialect, lookup) // buildQuery has reported any fault
		return strings.Join(expanded, "")
	}
	written := []string{r.Query, withBareVariables(r.Where, lookup)}
	request.Varies = strings.Contains(strings.Join(written, ""), "${")
	request.Selection = watermark.Digest(strings.Fields(strings.Join(written, " "))...)
	request.Equalities = map[string]string{}
	for _, name := range pastedNames.FindAllString(r.Query, -1) { // it may name the table
		request.Equalities[name] = watermark.Digest(expand(name))
		request.SplitsRows = true
	}

	for i, text := range written {
		for _, conjunct := range conjuncts(text, r.dialect) {
			parts := comparison.FindStringSubmatch(conjunct)
			if parts == nil {
				continue
			}
			column := strings.ToLower(strings.ReplaceAll(parts[1], `"`, ""))
			if parts[2] == "=" {
				request.Equalities[column] = watermark.Digest(expand(parts[3]))
				request.SplitsRows = request.SplitsRows || strings.Contains(parts[3], "${")
			} else if strings.EqualFold(column, request.Column) { // raising this bound adds rows only above the mark
				written[i] = strings.Replace(written[i], conjunct, "bounded", 1)
			}
		}
	}

	return watermark.Digest(expand(written[0]), expand(written[1]))
}

// checkConditionChange stops a run whose condition takes in rows below a mark's floor that the last one left out.
// Whether the target has them from a still earlier run, nobody knows.
func (in *incrementalRead) checkConditionChange(ctx context.Context, source connectors.Reader, c *cursor) error {
	before := c.Mark.Progress
	hasChanged := before.ConditionDigest != "" && before.ConditionDigest != in.conditionDigest
	if c.floor == "" || !hasChanged || before.Condition == "" || in.OnChange == watermark.SameMark {
		return nil
	}

	value := in.order.expression
	below := value + " < " + c.floor
	var query string
	if in.selection.table != nil {
		query = fmt.Sprintf("SELECT 1 AS n FROM %s WHERE %s AND (%s\n) AND CASE WHEN (%s\n) THEN 0 ELSE 1 END = 1",
			in.selection.dialect.QuoteTable(in.selection.table.Name), below, cmp.Or(in.selection.condition, "1 = 1"), before.Condition)
	} else {
		query = fmt.Sprintf("SELECT 1 AS n FROM (SELECT %s AS v, 1 AS n FROM (%s\n) source WHERE %s "+
			"UNION ALL SELECT %[1]s, -1 FROM (%[4]s\n) source WHERE %[3]s) counted GROUP BY v HAVING sum(n) > 0",
			value, in.selection.all, below, before.Condition)
	}

	query += " " + in.selection.dialect.LimitClause("1")
	doubt := ""
	err := source.Read(ctx, query, oneInteger, func([][]byte) error {
		doubt = "it now takes in old rows that the last run left out"
		return nil
	})
	if errcode.SQLFailed.Is(err) || errcode.TableNotFound.Is(err) {
		doubt = fmt.Sprintf("the last run's no longer works (%v)", err)
	} else if err != nil || doubt == "" {
		return err
	}

	stop := errcode.MarkInDoubt.Errorf("the condition has changed, and %s. Set on_change to same_mark to read only new rows, "+
		"or to new_mark to read from the first row with a mark for each condition; "+
		"a table that appends then gets the rows that meet both a second time", doubt)
	return errcode.WithAnswers(stop, conditionAnswers...)
}

var conditionAnswers = []errcode.Answer{
	errcode.PropertyAnswer("Keep a mark for each condition", "on_change", watermark.NewMark),
	errcode.PropertyAnswer("Read only new rows", "on_change", watermark.SameMark),
}

package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/engine"
	"stevedore/internal/engine/survey"
	"stevedore/internal/formats/profile"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
)

// showSurvey is load --check. It exits as the load would.
func (c *loadCommand) showSurvey(ctx context.Context, s *script.Script, setup workspace.Setup) error {
	c.promptForPasswords()
	e, err := c.workspace.Engine(setup)
	if err != nil {
		return err
	}

	report, err := e.Survey(ctx, s, engine.SurveyOptions{Reader: s.Nodes[0].ID, Target: s.Nodes[1].ID})
	if err != nil {
		return err
	}
	if report.Table.Err != nil {
		return report.Table.Err
	}

	if c.maxErrors >= 0 && rejectedRows(report) > int64(c.maxErrors) {
		c.exitCode = exitFailed
	} else if report.Rejected > 0 {
		c.exitCode = exitWithRejects
	}

	if c.asJSON {
		return c.printJSON(report)
	}

	c.printFindings(report)
	if err := c.printColumns(report.Columns); err != nil {
		return err
	}
	if err := c.printReasons(report); err != nil {
		return err
	}

	c.printQuestions(report.Questions)
	return nil
}

func (c *loadCommand) printFindings(report survey.Report) {
	var parts []string
	add := func(name, value string) {
		if value != "" {
			parts = append(parts, name+" "+value)
		}
	}
	quoted := func(text string) string { return strings.TrimPrefix(strconv.Quote(text), `""`) }

	add("Format", report.Format)
	add("sheet", quoted(report.Sheet))
	add("encoding", report.Encoding)
	add("delimiter", quoted(report.Delimiter))
	if report.HeaderLine > 0 {
		add("header on line", strconv.FormatInt(report.HeaderLine, 10))
	}
	add("date order", report.DateOrder)
	add("decimal mark", quoted(report.DecimalMark))
	fmt.Fprintln(c.out, printable(strings.Join(parts, ", ")))

	if report.Table.Exists {
		fmt.Fprint(c.out, "The table exists, so its types apply\n\n")
	} else {
		fmt.Fprint(c.out, "The table would be created\n\n")
	}
}

func (c *loadCommand) printColumns(columns []profile.FoundColumn) error {
	list := newTable(c.out, "IN THE FILE", "COLUMN", "TYPE")
	for _, column := range columns {
		switch {
		case column.Name == "":
			list.row(column.Original, "-", "left out")
		case column.Doubt != "":
			list.row(column.Original, column.Name, column.Type.String()+", since "+column.Doubt)
		case column.ChangedCode != "":
			list.row(column.Original, column.Name, column.Type.String()+", which loses the spelling of "+column.ChangedCode)
		default:
			list.row(column.Original, column.Name, column.Type.String())
		}
	}
	return list.Flush()
}

// rejectedRows leaves out the files that are set aside, as max_errors does.
func rejectedRows(report survey.Report) int64 {
	rows := report.Rejected
	for _, reason := range report.Reasons {
		if reason.Code == errcode.FileSetAside.Name {
			rows -= reason.Rows
		}
	}
	return rows
}

func (c *loadCommand) printReasons(report survey.Report) error {
	fmt.Fprintf(c.out, "\nRows: %d. Would be rejected: %d", report.Rows, report.Rejected)
	if report.Overwritten > 0 {
		fmt.Fprintf(c.out, ". Overwritten by a later row of the same key: %d", report.Overwritten)
	}
	if report.LeftOut > 0 {
		fmt.Fprintf(c.out, ". Lines left out: %d", report.LeftOut)
	}
	if c.exitCode == exitFailed {
		fmt.Fprint(c.out, ". That is more than --max-errors allows")
	}

	fmt.Fprintln(c.out)
	if report.Rejected == 0 {
		return nil
	}

	fmt.Fprintln(c.out)
	list := newTable(c.out, "ROWS", "FIELD", "FIRST LINE", "VALUE", "REASON")
	for _, reason := range report.Reasons {
		first := reason.Examples[0]
		list.row(strconv.FormatInt(reason.Rows, 10), cmp.Or(reason.Column, "-"), strconv.FormatInt(first.Line, 10),
			shortened(first.Value), first.Reason)
	}

	return list.Flush()
}

func (c *loadCommand) printQuestions(questions []profile.Question) {
	for _, question := range questions {
		fmt.Fprintf(c.out, "\nTo settle: %s\n", printable(question.Text))
		for _, answer := range question.Answers {
			fmt.Fprintf(c.out, "  %s\n", printable(answer.Label+": "+strings.Join(c.read.flagsFor(answer.Properties), " ")))
		}
	}
}

// Package redshift has the component that runs Amazon Redshift's own COPY command.
package redshift

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"stevedore/components"
	"stevedore/components/internal/usersql"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi/copyreport"
	"stevedore/internal/sqltext"
)

// Specs returns the family's components.
func Specs() []components.Spec { return []components.Spec{copySpec} }

var integer = record.Type{Kind: record.Integer}

var copySpec = components.Spec{
	Type: "redshift.copy", Title: "Execute COPY command", Summary: "Have Redshift load files itself", Icon: "cloud-load",
	Category: components.Targets, Role: components.Target, Caption: "command", ErrorSchema: errorSchema(),
	Keywords: []string{"redshift", "s3", "bulk load"},
	Help: "Runs one COPY on Redshift. Its `errors` port gives that COPY's rows of STL_LOAD_ERRORS, also after a failure, " +
		"in 16 columns whose names start with `STL_LOAD_ERRORS_`.",
	Properties: []components.Property{
		{
			Name: "connection", Label: "Connection", Kind: components.Connection, Choices: []string{"redshift"}, Required: true,
			Help: "A connection to Redshift.",
		},
		{
			Name: "command", Label: "COPY command", Kind: components.SQL, Required: true, Variables: true, Builder: &commandBuilder,
			Help: "It must start with COPY. Write a secret as ${env:NAME}.",
		},
		commitWithErrors(),
	},
	Variables: []components.Variable{
		{Name: "copy_count", Type: integer, Help: "The rows that COPY accepted, whether or not they were committed."},
		{Name: "copy_query_id", Type: integer, Help: "The COPY's query ID. It stays null if loading never began."},
		{Name: "has_error_data", Type: record.Type{Kind: record.Boolean}, Help: "Whether COPY refused any row."},
		{Name: "error_data_count", Type: integer, Help: "The number of error rows."},
		{Name: "command_message", Help: "The server's result message."},
	},
	New: func() components.Step { return &copier{} },
}

func commitWithErrors() components.Property {
	property := components.FailureSwitch("commit_with_errors", "true",
		"The command's own MAXERROR says how many rows may fail. A failure commits nothing.")
	property.Variables = false
	return property
}

func errorSchema() record.Schema {
	schema := copyreport.Columns()
	for i := range schema {
		schema[i].Name = "STL_LOAD_ERRORS_" + schema[i].Name
	}
	return schema
}

type copier struct {
	Connection       string `json:"connection"`
	Command          string `json:"command"`
	CommitWithErrors bool   `json:"commit_with_errors"`
}

// ErrorRule keeps every error row: the COMMIT box is applied once they are all known.
func (*copier) ErrorRule() components.ErrorRule { return components.ErrorRule{} }

// lexing is as much of the dialect as is needed with no connection.
var lexing = connectors.Dialect{BackslashEscapes: true, NestedComments: true}

var errNotCopy = components.InvalidPropertyf("command", "must be one statement that starts with COPY; run others in Execute SQL")

func (c *copier) Prepare(context.Context, components.Node) (record.Schema, error) {
	if words := sqltext.Words(c.Command, lexing); len(words) > 0 && words[0] != "COPY" && words[0] != "$" { // a variable may supply it
		return nil, errNotCopy
	}
	return nil, nil
}

func (c *copier) Run(ctx context.Context, node components.Node) error {
	if node.Rehearsing() { // which lists the command, and does not run it
		return node.UseSession(ctx, c.Connection, func(session connectors.Session) error {
			_, err := usersql.Run(ctx, node, session, c.Command)
			return err
		})
	}

	return c.use(ctx, node, func(session copyreport.Session, dialect connectors.Dialect) error {
		statements, err := sqltext.Statements(c.Command, dialect, node.Variable)
		if err != nil {
			return components.ErrorIn("command", err)
		}
		if len(statements) != 1 || sqltext.Words(statements[0], dialect)[0] != "COPY" {
			return errNotCopy
		}

		node.Log(slog.LevelInfo, statements[0])
		first := ""
		report, err := session.Copy(ctx, statements[0], c.CommitWithErrors, func(row copyreport.Row) error {
			reject := rejectOf(row)
			if first == "" {
				first = fmt.Sprintf(" The first error is in %s line %d, %s: %v", reject.File, reject.Line, reject.Field, row.Err())
			}
			return node.Reject(reject, row.Err())
		})
		publish(node, report, err == nil)
		switch {
		case err != nil && first != "":
			return fmt.Errorf("%w%s", err, first)
		case err == nil && report.HasErrors && !c.CommitWithErrors:
			return errcode.CopyErrorData.Errorf(
				"COPY left out %d of %d rows, so nothing was committed; mend them, or turn on commit_with_errors.%s",
				report.Errors, report.Errors+report.Accepted, first)
		}

		return err
	})
}

func (c *copier) use(ctx context.Context, node components.Node, use func(copyreport.Session, connectors.Dialect) error) error {
	return node.UseSession(ctx, c.Connection, func(session connectors.Session) error {
		redshift, ok := session.(copyreport.Session)
		if !ok {
			return errcode.InvalidProperty.Errorf("%s is not a Redshift connection", c.Connection)
		}
		return use(redshift, session.Dialect())
	})
}

func rejectOf(row copyreport.Row) record.Reject {
	return record.Reject{
		File: row.Text(copyreport.File), Line: row.Int(copyreport.Line), Field: row.Text(copyreport.ColumnName),
		Value: row.Text(copyreport.RawValue), Raw: row.Text(copyreport.RawLine), Row: row,
	}
}

func publish(node components.Node, report copyreport.Report, succeeded bool) {
	if report.Message == "" { // the server never answered
		return
	}

	node.Count(components.Written, int(report.Accepted))
	node.Count(components.Refused, int(report.Errors-report.Listed))
	node.SetVariable("copy_count", record.IntValue(report.Accepted))
	node.SetVariable("has_error_data", record.BoolValue(report.HasErrors))
	node.SetVariable("error_data_count", record.IntValue(report.Errors))
	node.SetVariable("command_message", record.TextValue(report.Message))
	if report.QueryID > 0 {
		node.SetVariable("copy_query_id", record.IntValue(report.QueryID))
	}

	if succeeded {
		for notice := range strings.SplitSeq(report.Message, "\n") {
			node.Log(slog.LevelInfo, notice)
		}
	}

	if report.Unlisted != nil {
		node.Log(slog.LevelWarn, report.Unlisted.Error())
	}
	if warning := report.QueryIDWarning(); warning != "" {
		node.Log(slog.LevelWarn, warning)
	}
}

// ExplainReject returns an error row's STL_LOADERROR_DETAIL rows.
func (c *copier) ExplainReject(ctx context.Context, node components.Node, reject record.Reject) (details *record.Batch, err error) {
	if len(reject.Row) != len(copyreport.Columns()) {
		return nil, errcode.ErrorsUnlisted.Errorf("this row did not come from STL_LOAD_ERRORS")
	}
	err = c.use(ctx, node, func(session copyreport.Session, _ connectors.Dialect) (err error) {
		details, err = session.Details(ctx, reject.Row)
		return err
	})
	return details, err
}

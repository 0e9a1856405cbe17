package vertica

import (
	"context"
	"fmt"
	"log/slog"

	"stevedore/components"
	"stevedore/components/tablewriter"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// The values of log_location.
const onClient, onServer = "client", "server"

const longestStreamName = 128 // bytes

type loader struct {
	tablewriter.Destination
	SpecifyFields  bool   `json:"specify_fields"`
	Direct         bool   `json:"direct"`
	AbortOnError   bool   `json:"abort_on_error"`
	ExceptionsFile string `json:"exceptions_file"`
	RejectedFile   string `json:"rejected_file"`
	LogLocation    string `json:"log_location"`
	StreamName     string `json:"stream_name"`

	converter *tablewriter.Converter
	logs      []*rejectLog
}

const aborted = "Nothing was committed, because abort_on_error is true"

func (l *loader) ErrorRule() components.ErrorRule {
	if l.AbortOnError {
		return components.ErrorRule{Stop: aborted}
	}
	return components.ErrorRule{}
}

func (l *loader) RequestColumns(ctx context.Context, node components.Node) ([]connectors.Column, error) {
	if l.LogLocation == onServer {
		node.Note("log_location",
			"The server writes these paths, which takes a superuser, or WRITE on a USER storage location that holds them. "+
				"Only a count of its rejects comes back.")
	}
	return l.Destination.RequestColumns(ctx, node)
}

func (l *loader) Prepare(ctx context.Context, node components.Node) (record.Schema, error) {
	input := node.Input("in").Schema()
	invalid := func(property, text string, args ...any) (record.Schema, error) {
		return input, components.InvalidPropertyf(property, text, args...)
	}
	switch {
	case l.SpecifyFields && len(l.Fields) == 0:
		return invalid("fields", "lists no field; add some with Get fields, or turn off Specify database fields")
	case len(l.StreamName) > longestStreamName:
		return invalid("stream_name", "takes %d bytes, and Vertica allows %d; shorten it", len(l.StreamName), longestStreamName)
	case l.RejectedFile != "" && node.Path(l.RejectedFile) == node.Path(l.ExceptionsFile):
		return invalid("rejected_file", "is also the exceptions log file; give each log a file of its own")
	}

	_, err := l.Check(ctx, node)
	return input, err
}

func (l *loader) Start(ctx context.Context, node components.Node) error {
	in := tablewriter.InputOf(node)
	err := node.UseSession(ctx, l.Connection, func(session connectors.Session) error {
		return l.FindOrCreate(ctx, node, session, in.NewColumns)
	})
	if err != nil {
		return err
	}

	l.converter, err = l.NewConverter(in.Rows.Schema(), in.Reject)
	if err != nil || l.LogLocation == onServer {
		return err
	}
	if err := l.openLog(node, "exceptions_file", l.ExceptionsFile, reasonOf); err != nil {
		return err
	}

	return l.openLog(node, "rejected_file", l.RejectedFile, rowOf)
}

func (l *loader) Run(ctx context.Context, node components.Node) error {
	load := connectors.Load{Table: l.Found, Columns: l.converter.Columns, SoleWriter: node.WritesAlone()}
	stream := connectors.Stream{Name: l.StreamName, Direct: l.Direct, Refused: func(rows int64) error { return l.countRefused(node, rows) }}
	if l.LogLocation == onServer {
		stream.ServerLogs = &connectors.ServerLogs{Reasons: l.ExceptionsFile, Rows: l.RejectedFile}
	}

	var copier connectors.Loader
	err := node.UseSession(ctx, l.Connection, func(session connectors.Session) (err error) {
		streamer, ok := session.(connectors.Streamer)
		if !ok {
			return components.InvalidPropertyf("connection", "is not a Vertica connection; use Write table for other databases")
		}
		copier, err = streamer.NewStreamLoader(ctx, load, stream)
		return err
	})
	if err == nil {
		_, err = l.Send(ctx, node, node.Input("in"), l.converter, copier)
	}

	return err
}

// countRefused takes the rejects of which the server tells only the number.
func (l *loader) countRefused(node components.Node, rows int64) error {
	node.Count(components.Refused, int(rows))
	where := "its CopyErrorLogs folder"
	if l.LogLocation == onServer && l.RejectedFile != "" {
		where = l.RejectedFile
	}
	text := fmt.Sprintf("the server rejected %d of the rows, and keeps them in %s", rows, where)
	if l.AbortOnError {
		return errcode.TooManyErrors.Errorf("%s. %s", text, aborted)
	}
	node.Log(slog.LevelWarn, text)
	return nil
}

package fakeoracle

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"reflect"

	"github.com/godror/godror"
)

type statement struct {
	conn           *conn
	text           string
	partialBatch   bool
	warningAsError bool
	closed         bool
}

func (*statement) NumInput() int                              { return -1 }
func (*statement) Exec([]driver.Value) (driver.Result, error) { return nil, errOldInterface }
func (*statement) Query([]driver.Value) (driver.Rows, error)  { return nil, errOldInterface }

func (s *statement) Close() error {
	if !s.closed {
		s.closed = true
		s.conn.openStatements--
		s.conn.release()
	}
	return nil
}

// CheckNamedValue applies an option to the driver's private settings, and looks at what it did.
func (s *statement) CheckNamedValue(arg *driver.NamedValue) error {
	option, ok := arg.Value.(godror.Option)
	if !ok {
		return nil
	}
	apply := reflect.ValueOf(option)
	settings := reflect.New(apply.Type().In(0).Elem())
	apply.Call([]reflect.Value{settings})
	s.partialBatch = s.partialBatch || settings.Elem().FieldByName("partialBatch").Bool()
	s.warningAsError = s.warningAsError || settings.Elem().FieldByName("warningAsError").Bool()
	return driver.ErrRemoveArgument
}

// begin does what the driver does before a call leaves the client.
func (s *statement) begin(ctx context.Context, args []driver.NamedValue) (rows [][]value, err error) {
	if _, hasDeadline := ctx.Deadline(); hasDeadline {
		return nil, errors.New("a deadline would stay on the connection as its call timeout")
	}
	if s.closed {
		return nil, driver.ErrBadConn
	}
	if fault := attempt(func() { rows = s.conn.bind(args) }); fault != nil {
		return nil, fault
	}
	return rows, ctx.Err()
}

func (s *statement) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	binds, err := s.begin(ctx, args)
	if err != nil {
		return nil, err
	}

	var found relation
	err = s.conn.roundTrip(s.text, func() {
		p := newParser(s.text)
		query := p.query()
		p.finish(len(args))
		found = query(&scope{ctx: ctx, conn: s.conn, binds: binds[0]})
	})
	if err != nil {
		return nil, err
	}

	return newRows(ctx, s.conn, found), nil
}

func (s *statement) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	binds, err := s.begin(ctx, args)
	if err != nil {
		return nil, err
	}

	c := s.conn
	var run command
	err = c.roundTrip(s.text, func() {
		p := newParser(s.text)
		run = p.command()
		p.finish(len(args))
		if len(args) > 0 {
			c.server.record.Arrays = append(c.server.record.Arrays, Array{SQL: s.text, Types: typesOf(args), Rows: len(binds)})
		}
	})
	if err != nil {
		return nil, err
	}

	if c.server.DiscardsRows && len(args) > 0 {
		c.forgotten += len(binds)
		return driver.RowsAffected(len(binds)), nil
	}
	defer context.AfterFunc(ctx, c.server.wake)()

	count := 0
	partial := &godror.BatchErrors{}
	at := &scope{ctx: ctx, conn: c}
	for i := range binds {
		at.binds = binds[i]
		fault := c.trigger(at.binds)
		if fault == nil {
			fault = c.locked(func() { count += run(at) })
		}

		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case fault == nil:
			partial.Affected = append(partial.Affected, i)
		case !s.partialBatch || len(binds) == 1 || godror.IsBadConn(fault): // the earlier rows stay in the transaction
			return nil, c.fail(fault)
		default:
			setField(fault, "offset", i)
			partial.Errs = append(partial.Errs, fault)
			partial.Unaffected = append(partial.Unaffected, i)
		}
	}

	if len(partial.Errs) > 0 {
		partial.Errs = partial.Errs[:len(partial.Errs)%(1<<16)] // the count has 16 bits
		return driver.RowsAffected(count), partial
	}

	if !c.inTransaction {
		err = c.fail(c.locked(c.commit))
	}
	if warning := s.warning(); err == nil && warning != nil {
		return nil, warning
	}

	return driver.RowsAffected(count), err
}

// warning is nil unless the statement asked for it as an error.
func (s *statement) warning() *godror.OraErr {
	if !s.warningAsError || s.conn.server.Warning == nil {
		return nil
	}
	code := s.conn.server.Warning(s.text)
	if code == 0 {
		return nil
	}
	warning := newError(code, "success with a warning")
	setField(warning, "warning", true)
	return warning
}

func (c *conn) trigger(row []value) *godror.OraErr {
	if c.server.Trigger == nil || len(row) == 0 {
		return nil
	}
	texts := make([]string, len(row))
	for i, v := range row {
		texts[i] = v.String()
	}
	if code := c.server.Trigger(texts); code != 0 {
		return newError(code, "raised for the row %v", texts)
	}
	return nil
}

func typesOf(args []driver.NamedValue) (types []string) {
	for _, arg := range args {
		types = append(types, fmt.Sprintf("%T", arg.Value))
	}
	return types
}

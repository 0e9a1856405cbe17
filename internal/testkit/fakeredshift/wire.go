package fakeredshift

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"
)

const superOID, varbyteOID = 4000, 6551

// session is one client, and its connection to PostgreSQL.
type session struct {
	*Cluster
	conn   net.Conn
	client *pgproto3.Backend
	server *pgconn.PgConn
	user   string

	prepared map[string]string
	portal   portal
	skipping bool // until Sync, after an error

	copyID, committedCopyID, copyCount int64
	unloadCount                        int64
	extraFloatDigits                   int
	hasCursor, hasLoaded               bool
}

// portal is a statement with its parameters.
type portal struct {
	sql                    string
	values                 [][]byte
	formats, resultFormats []int16
	describe               bool
}

func fault(code, format string, args ...any) error {
	return &pgconn.PgError{Code: code, Message: fmt.Sprintf(format, args...)}
}

var relationWords = strings.NewReplacer("denied for table", "denied for relation", "denied for view", "denied for relation")

var errSerialization = &pgconn.PgError{
	Code: "XX000", Message: "1023",
	Detail: "Serializable isolation violation on table - 100123, transactions forming the cycle are: 4711, 4712",
}

func responseTo(err error) *pgproto3.ErrorResponse {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		if refusal.Code == "40001" {
			refusal = errSerialization
		}
		return &pgproto3.ErrorResponse{
			Severity: "ERROR", Code: refusal.Code, Message: relationWords.Replace(refusal.Message), Detail: refusal.Detail,
		}
	}
	return &pgproto3.ErrorResponse{Severity: "FATAL", Code: "XX000", Message: err.Error()}
}

func (s *session) end(ctx context.Context) {
	_ = s.server.Close(context.WithoutCancel(ctx))
	s.transactionEnded(ctx, false)
	s.locked(func() { delete(s.sessions, s.server.PID()) })
}

func (s *session) converse(ctx context.Context) {
	s.prepared = map[string]string{}
	for ready := true; ; {
		if ready {
			s.skipping = false
			s.client.Send(&pgproto3.ReadyForQuery{TxStatus: s.server.TxStatus()})
			_ = s.client.Flush() // Receive finds a client that has gone
		}

		request, err := s.client.Receive()
		if err != nil {
			return
		}

		switch request.(type) {
		case *pgproto3.Terminate:
			return
		case *pgproto3.Sync, *pgproto3.Query:
			ready = true
		default:
			ready = false
		}

		if s.skipping {
			continue
		}

		if err := s.answer(ctx, request); err != nil {
			if s.server.TxStatus() == 'T' {
				_ = s.server.Exec(ctx, "SELECT 1/0").Close() // our own refusals abort the transaction too
			}
			s.skipping = true
			s.client.Send(responseTo(err))
		}
	}
}

func (s *session) answer(ctx context.Context, request pgproto3.FrontendMessage) error {
	switch request := request.(type) {
	case *pgproto3.Query:
		for _, one := range split(request.String) {
			if err := s.execute(ctx, portal{sql: one.String(), describe: true}); err != nil {
				return err
			}
		}
	case *pgproto3.Parse:
		if len(split(request.Query)) != 1 {
			return fault("42601", "cannot insert multiple commands into a prepared statement")
		}
		s.prepared[request.Name] = request.Query
		s.client.Send(&pgproto3.ParseComplete{})
	case *pgproto3.Bind:
		if len(request.Parameters) > math.MaxInt16 {
			return fault("08P01", "a statement takes at most 32767 parameters")
		}
		s.portal = portal{
			sql: s.prepared[request.PreparedStatement], formats: slices.Clone(request.ParameterFormatCodes),
			resultFormats: slices.Clone(request.ResultFormatCodes),
		}
		for _, value := range request.Parameters {
			s.portal.values = append(s.portal.values, bytes.Clone(value))
		}
		s.client.Send(&pgproto3.BindComplete{})
	case *pgproto3.Describe:
		s.portal.describe = request.ObjectType == 'P'
		if !s.portal.describe {
			return s.describe(ctx, s.prepared[request.Name])
		}
	case *pgproto3.Execute:
		return s.execute(ctx, s.portal)
	}

	return nil
}

func (s *session) describe(ctx context.Context, sql string) error {
	translated, err := s.translate(split(sql)[0])
	if err != nil {
		return err
	}
	description, err := s.server.Prepare(ctx, "", translated, nil)
	if err != nil {
		return err
	}
	s.client.Send(&pgproto3.ParameterDescription{ParameterOIDs: description.ParamOIDs})
	return s.sendFields(description.Fields)
}

func (s *session) sendFields(fields []pgconn.FieldDescription) error {
	var description pgproto3.RowDescription
	for _, field := range fields {
		if field.DataTypeOID == pgtype.NumericOID && field.Format == pgtype.BinaryFormatCode {
			return fault("0A000", "the stand-in refuses binary NUMERIC, which Redshift has sent wrong")
		}
		if shown := s.ownTypes[field.DataTypeOID]; shown != 0 {
			field.DataTypeOID = shown
		}
		description.Fields = append(description.Fields, pgproto3.FieldDescription{
			Name: []byte(field.Name), DataTypeOID: field.DataTypeOID, DataTypeSize: field.DataTypeSize,
			TypeModifier: field.TypeModifier, Format: field.Format,
		})
	}

	if len(fields) > 0 {
		s.client.Send(&description)
	}

	return nil
}

// forward has PostgreSQL run a statement, and passes on its rows as Redshift writes them.
func (s *session) forward(ctx context.Context, sql string, p portal) (tag string, err error) {
	rows := s.server.ExecParams(ctx, sql, p.values, nil, p.formats, p.resultFormats)
	fields := rows.FieldDescriptions()
	if p.describe {
		err = s.sendFields(fields)
	}

	for count := 1; err == nil && rows.NextRow(); count++ {
		values := rows.Values()
		for i, value := range values {
			if value != nil && fields[i].Format == pgtype.TextFormatCode {
				values[i] = s.spell(fields[i].DataTypeOID, value)
			}
		}
		s.client.Send(&pgproto3.DataRow{Values: values})
		if count%500 == 0 {
			err = s.client.Flush()
		}
	}

	completed, failure := rows.Close()
	return completed.String(), errors.Join(failure, err)
}

func (s *session) spell(oid uint32, value []byte) []byte {
	switch shown := s.ownTypes[oid]; {
	case oid == pgtype.Float4OID:
		return cutFloat(value, 6+s.extraFloatDigits, 32)
	case oid == pgtype.Float8OID:
		return cutFloat(value, 15+s.extraFloatDigits, 64)
	case oid == pgtype.TextOID && bytes.HasPrefix(value, []byte("identity(")): // a column's default, in which 8.0 quotes the word
		return bytes.Replace(value, []byte("identity"), []byte(`"identity"`), 1)
	case shown == superOID && bytes.HasPrefix(value, []byte(parsedMark)):
		var compact bytes.Buffer
		_ = json.Compact(&compact, value[1:]) // it was parsed on the way in
		return compact.Bytes()
	case shown == superOID:
		quoted, _ := json.Marshal(string(value))
		return quoted
	case shown == varbyteOID:
		return value[len(`\x`):]
	case shown != 0:
		return bytes.ToUpper(value[len(`\x`):])
	}

	return value
}

// cutFloat writes a fixed number of digits, as PostgreSQL 8.0 did.
func cutFloat(text []byte, digits, bits int) []byte {
	value, _ := strconv.ParseFloat(string(text), bits)
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return text
	}
	return strconv.AppendFloat(nil, value, 'g', digits, 64)
}

// Package redshift connects to Amazon Redshift, and loads it by multi-row INSERT or by COPY from S3.
package redshift

import (
	"cmp"
	"context"
	"net"
	"regexp"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"stevedore/connectors"
	"stevedore/connectors/internal/pgwire"
	"stevedore/connectors/record"
)

const defaultPort = 5439

// Driver returns the driver of redshift:// URLs.
func Driver() connectors.Driver {
	return connectors.Driver{
		Kind: "redshift", Title: "Amazon Redshift", DefaultPort: defaultPort, Options: slices.Clone(options), Probes: probes,
		Traits: connectors.Traits{
			Lacks: []record.Kind{record.TimeTZ}, UnenforcedKeys: true, FoldsNames: true, LargeText: "varchar(65535)", LargeTextBytes: longestVarchar,
		},
		Open: func(ctx context.Context, endpoint connectors.Endpoint) (connectors.Session, error) {
			settings, err := readSettings(endpoint.URL)
			if err != nil {
				return nil, err
			}
			s := &session{settings: settings, onNotice: endpoint.OnNotice}
			if err := s.logIn(ctx); err != nil {
				return nil, err
			}
			return s, nil
		},
	}
}

type session struct {
	pgwire.Conn
	settings settings
	quoting  quoting
	tx       transaction
	// hasState says that a statement may have left a setting or a temporary table, which a new connection would lack.
	hasState bool

	onNotice    func(text string) // may be nil
	executing   bool              // a statement given to Exec, whose notices are passed on
	notices     []string          // of the latest COPY or UNLOAD
	lastBadLoad time.Time         // when a COPY last left error rows
}

// An idle Serverless workgroup accepts the connection at once, and holds the login until it has resumed.
const dialTimeout, loginTimeout = 15 * time.Second, 2 * time.Minute

// logIn gives the session a new connection.
func (s *session) logIn(ctx context.Context) error {
	var temporary credentials
	var err error
	if s.settings.iam != nil {
		temporary, err = s.settings.iam.fetch(ctx)
		if err != nil {
			return err
		}
	}
	conn, err := pgwire.Connect(ctx, s.settings.url, func(config *pgconn.Config) {
		// Redshift refuses a login with a parameter that it does not know, such as one from PGOPTIONS.
		config.RuntimeParams = map[string]string{"client_encoding": "UTF8", "application_name": s.settings.application}
		config.AfterNetConnect = answerDigest
		config.OnNotice = s.takeNotice
		if !s.settings.hasTimeout {
			config.ConnectTimeout = loginTimeout
			config.DialFunc = (&net.Dialer{Timeout: dialTimeout}).DialContext
		}
		if s.settings.iam != nil {
			config.User, config.Password = temporary.user, temporary.password
			s.settings.user = cmp.Or(s.settings.iam.user, connectors.Dialect{}.Quote(temporary.user))
		}
	})
	if err != nil {
		return err
	}
	s.Conn = conn
	s.quoting.backslashEscapes = s.Wire.ParameterStatus("standard_conforming_strings") != "on"
	if err := s.Run(ctx, "SET datestyle TO ISO; SET extra_float_digits TO 2"); err != nil {
		_ = s.Close()
		return err
	}
	return nil
}

func (s *session) takeNotice(_ *pgconn.PgConn, notice *pgconn.Notice) {
	if s.executing && s.onNotice != nil {
		s.onNotice(pgwire.DescribeNotice(notice))
	}
	s.recordNotice(notice.Message)
}

var badLoad = regexp.MustCompile(`(?i)could not be loaded|Check '(stl_load_errors|sys_load_error_detail)'`)

func (s *session) recordNotice(text string) {
	const mostKept = 100 // a procedure may raise one for each row
	if len(s.notices) < mostKept {
		s.notices = append(s.notices, text)
	}
	if badLoad.MatchString(text) {
		s.lastBadLoad = time.Now()
	}
}

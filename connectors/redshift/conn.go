package redshift

import (
	"cmp"
	"context"
	"net"
	"regexp"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"stevedore/connectors"
	"stevedore/connectors/internal/pgwire"
)

// conn is a connection that can log in again, and that keeps the server's notices.
type conn struct {
	tunnel connectors.Tunnel // nil unless the server is reached through one
	pgwire.Conn
	settings settings
	quoting  quoting

	onNotice    func(text string) // may be nil
	executing   bool              // a statement given to Exec, whose notices are passed on
	notices     []string          // of the latest COPY or UNLOAD
	lastBadLoad time.Time         // when a COPY last left error rows
}

// An idle Serverless workgroup accepts the connection at once, and holds the login until it has resumed.
const dialTimeout, loginTimeout = 15 * time.Second, 2 * time.Minute

// logIn opens the connection, or a new one in its place.
func (c *conn) logIn(ctx context.Context) error {
	var temporary credentials
	var err error
	if c.settings.iam != nil {
		temporary, err = c.settings.iam.fetch(ctx)
		if err != nil {
			return err
		}
	}

	opened, err := pgwire.Connect(ctx, c.settings.url, c.tunnel, func(config *pgconn.Config) {
		// Redshift refuses a login with a parameter that it does not know, such as one from PGOPTIONS.
		config.RuntimeParams = map[string]string{"client_encoding": "UTF8", "application_name": c.settings.application}
		config.AfterNetConnect = answerDigest
		config.OnNotice = c.takeNotice
		if !c.settings.hasTimeout {
			config.ConnectTimeout = loginTimeout
			config.DialFunc = (&net.Dialer{Timeout: dialTimeout}).DialContext
		}

		if c.settings.iam != nil {
			config.User = temporary.user
			config.Password = temporary.password
			c.settings.user = cmp.Or(c.settings.iam.user, connectors.Dialect{}.Quote(temporary.user))
		}
	})
	if err != nil {
		return err
	}

	c.Conn = opened
	c.quoting.backslashEscapes = c.Wire.ParameterStatus("standard_conforming_strings") != "on"
	if err := c.Run(ctx, "SET datestyle TO ISO; SET extra_float_digits TO 2"); err != nil {
		_ = c.Close()
		return err
	}

	return nil
}

func (c *conn) takeNotice(_ *pgconn.PgConn, notice *pgconn.Notice) {
	if c.executing && c.onNotice != nil {
		c.onNotice(pgwire.DescribeNotice(notice))
	}
	c.recordNotice(notice.Message)
}

var badLoad = regexp.MustCompile(`(?i)could not be loaded|Check '(stl_load_errors|sys_load_error_detail)'`)

func (c *conn) recordNotice(text string) {
	const mostKept = 100 // a procedure may raise one for each row
	if len(c.notices) < mostKept {
		c.notices = append(c.notices, text)
	}
	if badLoad.MatchString(text) {
		c.lastBadLoad = time.Now()
	}
}

// number runs a query for one whole number.
func (c *conn) number(ctx context.Context, query string) (int64, error) {
	result, err := c.Exec(ctx, query)
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(result.First.Text, 10, 64)
}

package connurl_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/connectors/errcode"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testvalues"
	"stevedore/internal/workspace/connurl"
)

func TestOracleJDBCURLs(t *testing.T) {
	type options = map[string]string
	const descriptor = "(DESCRIPTION=(ADDRESS=(PROTOCOL=tcp)(HOST=db)(PORT=1521))(CONNECT_DATA=(SID=ORCL)))"
	toolbox := scripttest.Toolbox(t)
	for text, expected := range map[string]connurl.Address{
		"thin:@//db.example:1521/sales.example": {Host: "db.example", Port: "1521", Database: "sales.example"},
		"thin:@db/sales":                        {Host: "db", Database: "sales"},
		"oci:@//[::1]:1522/sales":               {Host: "::1", Port: "1522", Database: "sales"},
		"thin:scott/ti/g@r;@db:1521/sales":      {Host: "db", Port: "1521", Database: "sales", User: "scott", Password: "ti/g@r;"},
		`thin:scott/"a@b"@db/sales`:             {Host: "db", Database: "sales", User: "scott", Password: "a@b"},
		"thin:scott/${env:P}@${env:H}:1/s":      {Host: "${env:H}", Port: "1", Database: "s", User: "scott", Password: "${env:P}"},
		"thin:@db/s?user=scott&password=tiger":  {Host: "db", Database: "s", User: "scott", Password: "tiger"},
		"thin:@db:1521:ORCL":                    {Options: options{"connect": descriptor}},
		"thin:@" + descriptor:                   {Options: options{"connect": descriptor}},
		"thin:@//a,b:1521/sales:pooled":         {Options: options{"connect": "//a,b:1521/sales:pooled"}},
		"thin:@sales_high?TNS_ADMIN=/wallet":    {Options: options{"connect": "sales_high", "config_dir": "/wallet"}},
		"thin:@TCPS://db:2484/s?wallet_location=/w&ssl_server_dn_match=true": {
			Host: "db", Port: "2484", Database: "s",
			Options: options{"protocol": "tcps", "wallet_location": "/w", "ssl_server_dn_match": "yes"},
		},
	} {
		expected.Kind = "oracle"
		if expected.Options == nil {
			expected.Options = options{}
		}
		address, err := toolbox.ParseAddress("jdbc:oracle:" + text)
		require.NoError(t, err, text)
		require.Equal(t, expected, address, text)

		saved, err := toolbox.ParseAddress(address.URL())
		require.NoError(t, err, text)
		require.Equal(t, expected, saved, text)
	}
}

func TestAnAddressThatCannotBeReadSaysWhy(t *testing.T) {
	for text, reason := range map[string]string{
		"jdbc:oracle:thin:scott/hush":                          "jdbc:oracle:thin:@//host:port/service",
		"jdbc:oracle:thin:scott/hush@ldap://dir:389/sales":     "LDAP",
		"jdbc:oracle:thin:@db/s?hush=1":                        "may have only TNS_ADMIN",
		"jdbc:oracle:thin:scott/hush@sales?wallet_location=/w": "only with a single host",
		"redshift://IAM:alice:hush/@host/db":                   "a colon in the user as %3A",
	} {
		_, err := scripttest.Toolbox(t).ParseAddress(text)
		require.True(t, errcode.InvalidURL.Is(err), text)
		require.ErrorContains(t, err, reason)
		require.NotContains(t, err.Error(), "hush")
	}
}

func TestARedshiftJDBCURLWithIAM(t *testing.T) {
	address, err := scripttest.Toolbox(t).ParseAddress("jdbc:redshift:iam://dw.example:5439/dev;ssl=true")
	require.NoError(t, err)
	require.Equal(t, "redshift://dw.example:5439/dev?auth=iam&ssl=true", address.URL())
}

func TestAnAddressSurvivesBeingAURL(t *testing.T) {
	toolbox := scripttest.Toolbox(t)
	rapid.Check(t, func(t *rapid.T) {
		part := rapid.OneOf(testvalues.Text().Filter(func(text string) bool { return text != "" }), rapid.Just("${env:NAME}"))
		address := connurl.Address{
			Kind: "postgres", Host: rapid.SampledFrom([]string{"db", "::1", "${env:HOST}"}).Draw(t, "host"), Port: "5432", Database: "shop",
			User: part.Draw(t, "user"), Password: part.Draw(t, "password"), Options: map[string]string{"sslmode": part.Draw(t, "option")},
		}
		parsed, err := toolbox.ParseAddress(address.URL())
		require.NoError(t, err)
		require.Equal(t, address, parsed)
	})
}

func TestAJDBCURLGivesUpItsPassword(t *testing.T) {
	for _, tail := range []string{"?user=ann&password=p%26w&ssl=true", "?UID=ann&pwd=p%26w&ssl=true", ";UID=ann;PWD=p&w;ssl=true"} {
		address, err := scripttest.Toolbox(t).ParseAddress("jdbc:redshift://cluster:5439/dev" + tail)
		require.NoError(t, err)
		require.Equal(t, connurl.Address{
			Kind: "redshift", Host: "cluster", Port: "5439", Database: "dev", User: "ann", Password: "p&w",
			Options: map[string]string{"ssl": "true"},
		}, address)
	}
}

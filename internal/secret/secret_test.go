package secret

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "stevedore/internal/testkit/testseed"
)

func TestAPasswordIsFoundByItsPlace(t *testing.T) {
	// Each password stands between « and ».
	for _, marked := range []string{
		`ALTER ROLE ann PASSWORD '«hush»' VALID UNTIL 'infinity'`,
		`create user ann encrypted password /* new */ '«, hush»'`,
		"-- don't log this\ncreate user ann password '«hush»'",
		`alter role ann password '«it''s; hush»'; select 'x'`,
		`alter role ann password E'«it\' s»'; select 'x'`,
		`alter user ann password '«it\'s»'`,
		`alter role ann password '«hush\»'; select 'x'`,
		`alter role ann password $$«hu'sh»$$; alter role bob password $p$«a$$b»$p$`,
		`create user mapping for ann server s options (user 'ann', password '«hush»')`,
		`execute 'alter role ann password ''«hush»'''`,
		`syntax error in: alter role ann password '«cut sho»`,
		`CREATE USER ann IDENTIFIED BY «Hush#1» DEFAULT TABLESPACE users`,
		`alter user ann identified by "«hu sh»" replace «old»;`,
		`ALTER USER ann IDENTIFIED BY '«hush»' REPLACE '«old»'`,
		`alter user ann identified by values '«S:1F»'`,
		`create database link l connect to ann identified by «hush» using 'db'`,
		`grant connect to ann identified by «hush»`,
		`create user ann identified with sha256_password by '«hush»'`,
		`select dblink('host=db user=ann password=«hush» dbname=x', 'select 1')`,
		`postgres://ann:«hush»@db:5432/shop?application_name=a@b`,
		`s3://AKIA:«hu/sh+»@bucket/key, or mail ann@example.com`,
		`https://${env:USER}:«h@sh»@host/a.csv`,
		`postgres://ann@server:«hush»@db/shop`,
		`there is no file /work/sftp:/ann:«hush»@host/a.csv`,
		`postgres://db/shop?user=ann&password=«hush»&sslmode=require`,
		`jdbc:redshift://dw:5439/dev;UID=ann;PWD=«hush»;ssl=true`,
		`copy t from 's3://b' credentials 'aws_access_key_id=A;aws_secret_access_key=«hush»;token=«more»'`,
	} {
		var text, masked string
		for part := range strings.SplitSeq(marked, "»") {
			before, password, found := strings.Cut(part, "«")
			text += before + password
			masked += before
			if found {
				masked += Mask
			}
		}

		require.Equal(t, masked, MaskKeys(text))
		require.Equal(t, masked, new(Redactor).Redact(text))
		require.Empty(t, LiteralKeys(masked), masked)
		require.True(t, HoldsMask(masked), masked)
		require.False(t, HoldsMask(text), text)
	}
}

func TestOrdinaryTextHoldsNoKey(t *testing.T) {
	for _, text := range []string{
		`select password from users where password = 'x' or password=other`,
		`select 'New password ' || name || '.', 'password ', 'x'`,
		`'alter role ann password ''' || ${new} || ''''`,
		`alter role ann password null; alter role bob password ''`,
		`alter user ann password expire; create user bob identified externally`,
		`Orders are identified by number, and each user is identified by "email".`,
		`the password's length`,
		`http://host:8080/people/ann@example.com`, `http://${host}:${port}/ann@example.com`,
		`postgres://${env:USER}@db/shop`, `postgres://ann@[::1]:5432/a@b`, `in ('http://host:80','ann@example.com')`,
		`replace(card, '1234', '******')`,
	} {
		require.Empty(t, LiteralKeys(text), text)
		require.False(t, HoldsMask(text), text)
	}
}

func TestAVariableInAKeysPlaceIsNamed(t *testing.T) {
	for text, names := range map[string][]string{
		`alter role ann password ${a}`:                               {"a"},
		`alter role ${who:ident} password '${env:A}'`:                {"env:A"},
		`alter user ann identified by ${a:ident} replace "${b:raw}"`: {"a", "b"},
		`https://${user}:${a}@${host}/`:                              {"a"},
		`rows are identified by ${column}`:                           nil,
	} {
		require.Equal(t, names, KeyVariables(text), text)
		require.Equal(t, text, MaskKeys(text))
	}
}

func TestAReplacedKeyStandsWhereAVariableCan(t *testing.T) {
	for text, want := range map[string]string{
		`alter role a password 'it''s';`:   `alter role a password '<password it's>';`,
		`alter role a password $x$hush$x$`: `alter role a password '<password hush>'`,
		`alter user a identified by hush;`: `alter user a identified by "<password hush>";`,
		`copy t session_token 'hush' gzip`: `copy t session_token '<session_token hush>' gzip`,
	} {
		require.Equal(t, want, ReplaceKeys(text, func(keyword, key string) string { return "<" + keyword + " " + key + ">" }))
	}
}

func TestAnyQuotedPasswordIsReadWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		password := rapid.StringMatching(`[a-z][a-z'";,@:/ é|)-]{0,12}`).Draw(t, "password")
		sql := "alter role ann password '" + strings.ReplaceAll(password, "'", "''") + "' valid until 'infinity'"
		require.Equal(t, []string{password}, LiteralKeys(sql))
		require.Equal(t, "alter role ann password '******' valid until 'infinity'", MaskKeys(sql))
	})
}

func TestNoTextUpsetsTheSearchForKeys(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		"password ", "alter user a identified by ", " replace ", "'", "''", `"`, "$$", `\`, "e'",
		"${a}", "ab://", ":", "@", "?pwd=", ";token=", "x", " ", "İ",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(piece, 0, 10).Draw(t, "pieces"), "")
		var replaced []string
		ReplaceKeys(text, func(_, key string) string {
			replaced = append(replaced, key)
			return ""
		})
		require.Equal(t, LiteralKeys(text), replaced)
		require.Equal(t, len(replaced) == 0, MaskKeys(text) == text)
	})
}

func TestAKnownSecretIsMaskedHoweverItIsQuoted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[A-Z][A-Z'"\\ @/é\n]{3,12}`).Draw(t, "secret")
		var r Redactor
		r.Add(secret)
		inSQL := strings.NewReplacer("'", "''", `\`, `\\`).Replace(secret)
		text := fmt.Sprintf("a%sb %q e'%s' x=%s", secret, secret, inSQL, url.QueryEscape(secret))
		require.Equal(t, `a******b "******" e'******' x=******`, r.Redact(text))
	})
}

func TestOverlappingSecretsLeaveNoRemnant(t *testing.T) {
	var r Redactor
	r.Add("abcdef")
	r.Add("defghi")
	r.Add("password")
	require.Equal(t, "<******> ****** '******'", r.Redact("<abcdefghi> password 'other'"))
}

func TestAShortSecretIsMaskedOnlyAsAWord(t *testing.T) {
	var r Redactor
	r.Add("id")
	require.Equal(t, `invalid width of "******"`, r.Redact(`invalid width of "id"`))
	require.False(t, r.Holds("id"))
}

func TestAChildKeepsItsSecretsToItself(t *testing.T) {
	var parent Redactor
	child := parent.Child()
	parent.Add("first")
	child.Add("second")
	require.Equal(t, "****** ******", child.Redact("first second"))
	require.Equal(t, "****** second", parent.Redact("first second"))
}

func TestNamesThatSuggestASecret(t *testing.T) {
	for _, name := range []string{"db_password", "API_TOKEN", "api-key", "key", "pwd", "dbpwd", "clientSecret"} {
		require.True(t, IsName(name), name)
	}
	for _, name := range []string{"day", "keyword", "monkey", "power"} {
		require.False(t, IsName(name), name)
	}
	t.Setenv("PWD", "/home/ann")
	var r Redactor
	r.Getenv("PWD")
	require.False(t, r.Holds("/home/ann"))
}

func TestALongSecretIsMaskedWhenAMessageCutsItShort(t *testing.T) {
	token := "tok_" + strings.Repeat("9fK2é", 20)
	var r Redactor
	r.Add(token)
	characters := []rune(token)
	for length := 9; length < len(characters); length++ {
		cut := string(characters[:length])
		require.Equal(t, "(1, ******..., 2)", r.Redact("(1, "+cut+"..., 2)"))
		if length >= 32 {
			require.Equal(t, `v "******": no`, r.Redact(`v "`+cut+`": no`))
		}
	}
	require.Equal(t, "tok_9fK2 is other text", r.Redact("tok_9fK2 is other text"))
}

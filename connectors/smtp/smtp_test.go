package smtp

import (
	"context"
	"maps"
	"net"
	"net/mail"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	_ "stevedore/internal/testkit/testseed"
	"stevedore/internal/testkit/testsmtp"
)

func connect(ctx context.Context, address string) (connectors.Mailer, error) {
	scheme, _, _ := strings.Cut(address, ":")
	drivers := Drivers()
	at := slices.IndexFunc(drivers, func(d connectors.Driver) bool { return d.Kind == scheme })
	service, err := drivers[at].OpenService(ctx, connectors.Endpoint{URL: address})
	if err != nil {
		return nil, err
	}
	return service.(connectors.Mailer), nil
}

func send(ctx context.Context, address string, message connectors.Mail) error {
	mailer, err := connect(ctx, address)
	if err != nil {
		return err
	}
	defer mailer.Close()
	return mailer.Send(ctx, message)
}

func mailTo(addresses ...string) connectors.Mail {
	message := connectors.Mail{Subject: "Loaded", Text: "All is well."}
	for _, address := range addresses {
		message.To = append(message.To, &mail.Address{Address: address})
	}
	return message
}

func requireKind(t *testing.T, kind *errcode.Kind, err error, text string) {
	t.Helper()
	require.ErrorContains(t, err, text)
	require.Equal(t, kind.Name, errcode.Of(err).Name, "%v", err)
}

func TestItLogsInAndSendsWithEachKindOfTLS(t *testing.T) {
	for _, encryption := range []testsmtp.Encryption{testsmtp.NoTLS, testsmtp.StartTLS, testsmtp.ImplicitTLS} {
		server := testsmtp.Start(t, testsmtp.Options{Encryption: encryption, User: "loads@example.com", Password: "p@ss word"})
		message := mailTo("ann@example.com", "bob@example.com")
		message.Attachments = []connectors.Attachment{{Name: "a.csv", MediaType: "text/csv", Content: []byte("é\n.\r\n\x00")}}
		require.NoError(t, send(t.Context(), server.URL(), message))

		got := server.TakeOne()
		require.Equal(t, "loads@example.com", got.From, "the user is the default sender")
		require.Equal(t, []string{"ann@example.com", "bob@example.com"}, got.To)
		require.Equal(t, "All is well.", got.Text)
		require.Equal(t, map[string]string{"a.csv": "é\n.\r\n\x00"}, got.Attachments)
		require.Equal(t, encryption != testsmtp.NoTLS, got.HadTLS)
	}
}

func TestTLSIsRequiredExceptOnThisMachineOrByName(t *testing.T) {
	for address, want := range map[string]encryption{
		"smtp://mail.example":              requiredStartTLS,
		"smtp://mail.example?tls=auto":     requiredStartTLS,
		"smtp://localhost.example":         requiredStartTLS,
		"smtp://mail.example?tls=disable":  noTLS,
		"smtp://localhost":                 optionalStartTLS,
		"smtp://[::1]:25":                  optionalStartTLS,
		"smtp://127.0.0.1?tls=require":     requiredStartTLS,
		"smtps://127.0.0.1?tls=disable":    implicitTLS,
		"smtp://127.0.0.1?ca_file=any.pem": requiredStartTLS,
	} {
		parsed, err := url.Parse(address)
		require.NoError(t, err)
		require.Equal(t, want, encryptionOf(parsed), address)
	}
}

func TestAServerThatCannotBeTrustedGetsNothing(t *testing.T) {
	plain := testsmtp.Start(t, testsmtp.Options{})
	starting := testsmtp.Start(t, testsmtp.Options{Encryption: testsmtp.StartTLS})
	implicit := testsmtp.Start(t, testsmtp.Options{Encryption: testsmtp.ImplicitTLS})
	for address, text := range map[string]string{
		"smtp://" + plain.Address + "?tls=require":                   "offers no STARTTLS",
		"smtp://" + starting.Address + "?tls=require":                "name the file of its CA certificate in ca_file",
		"smtps://" + implicit.Address:                                "name the file of its CA certificate in ca_file",
		"smtps://" + plain.Address:                                   "use smtp:// for this port",
		strings.Replace(starting.URL(), "127.0.0.1", "localhost", 1): "check the host's name",
	} {
		requireKind(t, errcode.MailTLSFailed, send(t.Context(), address, mailTo("ann@example.com")), text)
	}

	require.NoError(t, send(t.Context(), "smtp://"+starting.Address, mailTo("ann@example.com")), "this machine's own certificate will do")
	require.True(t, starting.TakeOne().HadTLS)
	require.NoError(t, send(t.Context(), "smtp://"+starting.Address+"?tls=disable", mailTo("ann@example.com")))
	require.False(t, starting.TakeOne().HadTLS)
}

func TestAWrongURLIsExplained(t *testing.T) {
	for address, text := range map[string]string{
		"smtp://127.0.0.1/inbox":            "must look like",
		"smtp://127.0.0.1?tsl=require":      `no option "tsl"; it has from, tls, ca_file, timeout`,
		"smtp://127.0.0.1?tls=maybe":        "tls must be one of auto, require, disable",
		"smtp://127.0.0.1?from=nobody":      "from must be one address",
		"smtp://127.0.0.1?timeout=NaN":      "timeout must be a number of seconds",
		"smtp://127.0.0.1?ca_file=nothing":  "cannot read ca_file",
		"smtp://127.0.0.1?ca_file=smtp.go":  "holds no PEM certificate",
		"smtp://127.0.0.1?from=a@b%0D%0Ax:": "from must be one address",
	} {
		_, err := connect(t.Context(), address)
		requireKind(t, errcode.InvalidURL, err, text)
	}
}

func TestCheckTriesTheLoginAndTheSenderAndSendsNothing(t *testing.T) {
	server := testsmtp.Start(t, testsmtp.Options{User: "ann", Password: "right", Unknown: []string{"ghost@example.com"}})
	check := func(address string) (string, error) {
		mailer, err := connect(t.Context(), address)
		if err != nil {
			return "", err
		}
		defer mailer.Close()
		return mailer.Check(t.Context())
	}

	reached, err := check(server.URL() + "?from=Loads+<loads@example.com>")
	require.NoError(t, err)
	require.Contains(t, reached, "without TLS, which takes mail from loads@example.com")

	_, err = check("smtp://ann:wrong@" + server.Address)
	requireKind(t, errcode.LoginFailed, err, "refused the login (535")
	_, err = check("smtp://" + server.Address)
	requireKind(t, errcode.LoginFailed, err, "give the connection a user")
	_, err = check(server.URL() + "?from=ghost@example.com")
	requireKind(t, errcode.MessageRefused, err, "set another in the connection's from")
	require.Empty(t, server.Take())
}

func TestARefusedRecipientFailsTheSendAndTheOthersGetTheMail(t *testing.T) {
	server := testsmtp.Start(t, testsmtp.Options{Unknown: []string{"gone@example.com"}})
	err := send(t.Context(), server.URL(), mailTo("gone@example.com", "ann@example.com"))
	requireKind(t, errcode.MessageRefused, err, "gone@example.com (550 5.1.1 No such user); the mail was sent only to ann@example.com")
	require.Equal(t, []string{"ann@example.com"}, server.TakeOne().To)

	requireKind(t, errcode.MessageRefused, send(t.Context(), server.URL(), mailTo("gone@example.com")), "no mail was sent")
	require.Empty(t, server.Take())
}

func TestTheKindOfErrorSaysWhetherTheMailMayHaveArrived(t *testing.T) {
	server := testsmtp.Start(t, testsmtp.Options{})
	for fault, kind := range map[testsmtp.Fault]*errcode.Kind{
		testsmtp.CutAtRecipient: errcode.ConnectionLost,
		testsmtp.Defer:          errcode.Unreachable,
		testsmtp.RefuseSize:     errcode.MessageTooLarge,
		testsmtp.CutInData:      errcode.MessageUnconfirmed, // a short mail has left whole before the cut is seen
	} {
		server.FailNext(fault)
		requireKind(t, kind, send(t.Context(), server.URL(), mailTo("ann@example.com")), server.Address)
		require.Empty(t, server.Take())
	}

	server.FailNext(testsmtp.CutBeforeReply)
	requireKind(t, errcode.MessageUnconfirmed, send(t.Context(), server.URL(), mailTo("ann@example.com")), "may have been delivered")
	server.TakeOne()

	large := mailTo("ann@example.com")
	large.Attachments = []connectors.Attachment{{Name: "a.bin", Content: make([]byte, 16<<20)}} // more than the sockets hold
	server.FailNext(testsmtp.CutInData)
	requireKind(t, errcode.ConnectionLost, send(t.Context(), server.URL(), large), "no mail was sent")

	small := testsmtp.Start(t, testsmtp.Options{MaxBytes: 100})
	requireKind(t, errcode.MessageTooLarge, send(t.Context(), small.URL(), mailTo("ann@example.com")), "takes at most 100 B")
}

func TestASilentServerIsLeftAtTheTimeLimitOrOnCancel(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer silent.Close()
	_, err = connect(t.Context(), "smtp://"+silent.Addr().String()+"?timeout=0.05")
	requireKind(t, errcode.Unreachable, err, "it was silent for 50ms")

	server := testsmtp.Start(t, testsmtp.Options{})
	server.FailNext(testsmtp.Stall)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-server.Stalled
		cancel()
	}()
	require.ErrorIs(t, send(ctx, server.URL()+"?timeout=3600", mailTo("ann@example.com")), context.Canceled)
}

func TestAnySubjectAndTextArriveAsTheSameText(t *testing.T) {
	server := testsmtp.Start(t, testsmtp.Options{})
	mailer, err := connect(t.Context(), server.URL())
	require.NoError(t, err)
	defer mailer.Close()

	traps := rapid.SampledFrom([]string{
		"\r\nBcc: eve@example.com\r\n", "\r\n.\r\n", "\n", "\r", ".", " ", "\t", "=", "=?utf-8?q?x?=", "é",
		"word", strings.Repeat("x", 1200),
	})
	pieces := rapid.SliceOfN(rapid.OneOf(traps, rapid.String()), 0, 6)
	texts := rapid.Map(pieces, func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(r *rapid.T) {
		message := mailTo("ann@example.com")
		message.Subject = texts.Draw(r, "subject")
		message.Text = texts.Draw(r, "text")
		if rapid.Bool().Draw(r, "attaches") {
			message.Attachments = []connectors.Attachment{{Name: "a.csv", Content: []byte("a")}}
		}
		require.NoError(r, mailer.Send(t.Context(), message))

		got := server.TakeOne()
		require.Equal(r, message.Subject, got.Subject)
		require.Equal(r, strings.TrimRight(lineEnds.Replace(message.Text), "\n"), got.Text)
		require.Equal(r, []string{"ann@example.com"}, got.To)
		require.Subset(r, []string{
			"Auto-Submitted", "Content-Transfer-Encoding", "Content-Type", "Date", "From", "Message-Id", "Mime-Version", "Subject", "To",
		}, slices.Collect(maps.Keys(got.Header)))
	})
}

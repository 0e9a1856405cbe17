package httpapi

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/testkit/testtls"
)

const testSecret = "s3cr3t/+key"

// server keeps the requests that it gets. Its handler is told each one's number, from 1.
type server struct {
	*httptest.Server
	mu       sync.Mutex
	requests []string
}

func serve(t *testing.T, handle func(n int, w http.ResponseWriter, r *http.Request)) *server {
	s := &server{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		dump, _ := httputil.DumpRequest(r, true)
		s.mu.Lock()
		s.requests = append(s.requests, string(dump))
		n := len(s.requests)
		s.mu.Unlock()
		handle(n, w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *server) seen() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]string(nil), s.requests...)
}

func answerOK(_ int, w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "ok") }

func connect(t *testing.T, address string) connectors.HTTPService {
	opened, err := open(t.Context(), connectors.Endpoint{URL: address})
	require.NoError(t, err)
	t.Cleanup(func() { opened.Close() })
	return opened.(connectors.HTTPService)
}

func withLogin(address, user string) string {
	return strings.Replace(address, "://", "://"+url.UserPassword(user, testSecret).String()+"@", 1)
}

func fetch(ctx context.Context, api connectors.HTTPService, request connectors.HTTPRequest) (body string, err error) {
	err = api.Send(ctx, request, func(reply *connectors.HTTPReply) error {
		all, err := io.ReadAll(reply.Body)
		body = string(all)
		return err
	})
	return body, err
}

var logins = []struct{ options, user, sent string }{
	{"", "", "Authorization: Bearer " + testSecret},
	{"", "ann", "Authorization: Basic YW5uOnMzY3IzdC8ra2V5"},
	{"auth=basic", "", "Authorization: Basic czNjcjN0LytrZXk6"},
	{"auth=header", "", "X-Api-Key: " + testSecret},
	{"auth=header&key_name=Authorization&key_prefix=Token", "", "Authorization: Token " + testSecret},
	{"auth=query&key_name=k", "", "GET /v1/items?k=s3cr3t%2F%2Bkey "},
	{"auth=path", "", "GET /v1/" + testSecret + "/items "},
}

func TestEachLoginIsSentAndNeverQuoted(t *testing.T) {
	for _, login := range logins {
		s := serve(t, func(_ int, w http.ResponseWriter, r *http.Request) {
			http.Error(w, fmt.Sprint(r.URL, r.Header), http.StatusBadRequest)
		})
		_, err := fetch(t.Context(), connect(t, withLogin(s.URL, login.user)+"/v1?"+login.options), connectors.HTTPRequest{Path: "items"})

		require.Contains(t, s.seen()[0], login.sent)
		require.True(t, errcode.RequestRefused.Is(err))
		require.Contains(t, err.Error(), "******")
		require.NotRegexp(t, "s3cr3t|YW5u|czNj", errcode.Trace(err))
	}
}

func TestAnotherOriginGetsNoCredential(t *testing.T) {
	for _, login := range logins {
		other := serve(t, answerOK)
		own := serve(t, func(_ int, w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, other.URL+r.URL.RequestURI(), http.StatusFound)
		})
		api := connect(t, withLogin(own.URL, login.user)+"/v1?"+login.options)
		header := http.Header{"X-Own": {"s3cr3t of the script"}}

		_, err := fetch(t.Context(), api, connectors.HTTPRequest{Path: "items", Header: header})
		if login.options == "auth=path" {
			require.ErrorContains(t, err, "would give the secret to another origin")
		} else {
			require.NoError(t, err)
		}

		next, _ := url.Parse(other.URL + "/next?page=2&echo=" + url.QueryEscape(testSecret))
		_, err = fetch(t.Context(), api, connectors.HTTPRequest{URL: next, Header: header})
		require.NoError(t, err)

		seen := strings.Join(other.seen(), "")
		require.Contains(t, seen, "GET /next?page=2 ")
		require.NotRegexp(t, "s3cr3t|Authorization|Referer", seen)
	}
}

func TestRedirectsOfAPost(t *testing.T) {
	other := serve(t, answerOK)
	for _, c := range []struct {
		status            int
		to, sent, failure string
	}{
		{status: 307, to: "/new", sent: "(?s)^POST /new .*hello"},
		{status: 303, to: "/new", sent: "^GET /new "},
		{status: 301, to: "/new", failure: "use that address"},
		{status: 307, to: other.URL, failure: "not sent to another origin"},
		{status: 307, to: "/old", failure: "more than 10 times"},
	} {
		s := serve(t, func(_ int, w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/old" {
				http.Redirect(w, r, c.to, c.status)
			}
		})
		err := connect(t, s.URL+"/old").Send(t.Context(), connectors.HTTPRequest{Method: "POST", Body: []byte("hello")}, nil)
		if c.failure != "" {
			require.ErrorContains(t, err, c.failure)
			continue
		}
		require.NoError(t, err)
		require.Regexp(t, c.sent, s.seen()[1])
	}
	require.Empty(t, other.seen())
}

func TestAddresses(t *testing.T) {
	s := serve(t, func(_ int, w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.RequestURI) })
	for _, c := range []struct{ base, path, want string }{
		{"/v1/", "", "/v1/"},
		{"/v1", "", "/v1"},
		{"/v1/", "/items/", "/v1/items/"},
		{"/a%2Fb?z=1&retries=2&a=&z=2", "c%2Fd", "/a%2Fb/c%2Fd?z=1&a=&z=2"},
		{"/?v=1&w=1", "é 5%?v=2&f=a b#", "/%C3%A9%205%25?w=1&v=2&f=a%20b%23"},
	} {
		got, err := fetch(t.Context(), connect(t, s.URL+c.base), connectors.HTTPRequest{Path: c.path})
		require.NoError(t, err)
		require.Equal(t, c.want, got)
	}
}

func cutReply(w http.ResponseWriter) {
	fmt.Fprint(w, "half")
	w.(http.Flusher).Flush()
	panic(http.ErrAbortHandler)
}

func TestRetries(t *testing.T) {
	flaky := func(n int, w http.ResponseWriter, _ *http.Request) {
		switch n {
		case 1:
			w.WriteHeader(http.StatusTooManyRequests)
		case 2:
			cutReply(w)
		case 3:
			w.WriteHeader(http.StatusBadGateway)
		default:
			fmt.Fprint(w, "whole")
		}
	}

	var waits []string
	request := connectors.HTTPRequest{Repeatable: true, OnWait: func(text string) { waits = append(waits, text) }}
	body, err := fetch(t.Context(), connect(t, serve(t, flaky).URL+"?max_wait=0"), request)
	require.NoError(t, err)
	require.Equal(t, "whole", body)
	require.Len(t, waits, 3)
	require.Contains(t, waits[1], "the reply broke off")

	_, err = fetch(t.Context(), connect(t, serve(t, flaky).URL+"?max_wait=0&retries=2"), request)
	require.ErrorContains(t, err, "502 Bad Gateway; gave up after 3 tries")
	require.True(t, errcode.RequestFailed.Is(err))

	s := serve(t, flaky)
	_, err = fetch(t.Context(), connect(t, s.URL+"?max_wait=0"), connectors.HTTPRequest{Method: "POST"})
	require.ErrorContains(t, err, "may have acted")
	require.Len(t, s.seen(), 2)
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{
		"7": 7 * time.Second, "0.2": time.Second, "Thu, 01 Jan 2026 00:01:00 GMT": time.Minute, "Wed, 31 Dec 2025 00:00:00 GMT": 0,
	} {
		got, isAsked := parseRetryAfter(header, now)
		require.True(t, isAsked)
		require.Equal(t, want, got)
	}

	s := serve(t, func(_ int, w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "200")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	err := connect(t, s.URL+"?max_wait=60").Send(t.Context(), connectors.HTTPRequest{}, nil)
	require.ErrorContains(t, err, "a wait of 3m20s, and the connection's max_wait is 1m0s")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err = connect(t, s.URL).Send(ctx, connectors.HTTPRequest{OnWait: func(text string) {
		require.Contains(t, text, "trying again in 3m20s")
		cancel()
	}}, nil)
	require.ErrorIs(t, err, context.Canceled)
}

func TestAStalledReplyFails(t *testing.T) {
	s := serve(t, func(_ int, w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	api := connect(t, s.URL+"?retries=0")
	api.(*service).timeout = 50 * time.Millisecond

	_, err := fetch(t.Context(), api, connectors.HTTPRequest{})
	require.ErrorContains(t, err, "the server sent nothing for 50ms")
}

func TestOAuth2RenewsItsToken(t *testing.T) {
	lifetimes := []int{1, 3600, 3600, 3600} // the first counts as expired at once
	provider := serve(t, func(n int, w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token": "token-%d", "expires_in": %d}`, n, lifetimes[n-1])
	})
	s := serve(t, func(n int, w http.ResponseWriter, r *http.Request) {
		if n == 4 || n > 5 {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, r.Header.Get("Authorization"))
	})
	api := connect(t, withLogin(s.URL, "client")+"?auth=oauth2&scope=a+b&token_url="+provider.URL)

	for _, want := range []string{"token-1", "token-2", "token-2", "token-3"} {
		body, err := fetch(t.Context(), api, connectors.HTTPRequest{})
		require.NoError(t, err)
		require.Equal(t, "Bearer "+want, body)
	}
	require.Contains(t, provider.seen()[0], "grant_type=client_credentials&scope=a+b")

	_, err := fetch(t.Context(), api, connectors.HTTPRequest{})
	require.True(t, errcode.LoginFailed.Is(err))
	require.NotContains(t, errcode.Trace(err), "token-")
}

func TestARefusedClientIsNoStatusOfTheRequest(t *testing.T) {
	provider := serve(t, func(_ int, w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "no "+testSecret, http.StatusNotFound)
	})
	_, err := connect(t, withLogin(provider.URL, "client")+"?auth=oauth2&token_url=/token").Check(t.Context())

	require.True(t, errcode.LoginFailed.Is(err))
	require.ErrorContains(t, err, "/token: the server answered 404 Not Found: no ******")
	_, isStatus := errors.AsType[*connectors.HTTPStatusError](err)
	require.False(t, isStatus)
}

// Opening connects to nothing, so these hosts are never asked.
func TestSettingsAreChecked(t *testing.T) {
	for address, want := range map[string]string{
		"http://:key@api.invalid":                                           "set cleartext=allow",
		"http://:key@api.invalid?cleartext=allow":                           "",
		"http://api.invalid":                                                "",
		"https://id:key@api.invalid?auth=oauth2&token_url=http://t.invalid": "t.invalid has no TLS",
		"https://id:key@api.invalid?auth=oauth2":                            "needs the client ID",
		"https://api.invalid?auth=bearer":                                   "needs a token",
		"https://api.invalid?auth=jwt":                                      "auth must be one of",
		"https://api.invalid?timeout=0":                                     "timeout must be a whole number",
	} {
		_, err := open(t.Context(), connectors.Endpoint{URL: address})
		if want == "" {
			require.NoError(t, err)
		} else {
			require.ErrorContains(t, err, want)
		}
	}
}

func TestCheck(t *testing.T) {
	issued := testtls.Issue(t)
	var methods []string
	s := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		methods = append(methods, r.Method+" "+r.URL.Path)
		if r.URL.Path == "/me" {
			w.WriteHeader(http.StatusUnauthorized)
		} else {
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	s.TLS = &tls.Config{Certificates: []tls.Certificate{issued.Certificate}}
	s.StartTLS()
	defer s.Close()
	trusted := s.URL + "/?ca_file=" + url.QueryEscape(issued.CAFile)

	_, err := connect(t, s.URL).Check(t.Context())
	require.ErrorContains(t, err, "ca_file")

	reached, err := connect(t, trusted).Check(t.Context())
	require.NoError(t, err)
	require.Contains(t, reached, "404 Not Found; set check_path")

	_, err = connect(t, trusted+"&check_path=me").Check(t.Context())
	require.True(t, errcode.LoginFailed.Is(err))
	require.Equal(t, []string{"HEAD /", "GET /me"}, methods)
}

package connectors

import (
	"context"
	"io"
	"net/http"
	"net/url"
)

// HTTPRequests is the capability of a driver whose services are HTTPServices.
const HTTPRequests Capability = "http_requests"

// HTTPService is a web API or a webhook. It adds the connection's login to each request to the connection's own origin.
type HTTPService interface {
	Service

	// Send makes a request, and passes a reply with a 2xx status to read, which may be nil. Any other status is an
	// *HTTPStatusError. If the body breaks off and the request is repeated, read is called again, and must start afresh.
	//
	// Send has made its own retries, so the engine does not run a stage again for its errors.
	Send(ctx context.Context, request HTTPRequest, read func(*HTTPReply) error) error

	// Redact masks the connection's secret and tokens in a text, for a message that quotes a reply.
	Redact(text string) string
	// Credentials returns the secret and the token as requests now carry them, since a reply may repeat them.
	Credentials() []string
}

// HTTPRequest is one request of an HTTPService.
type HTTPRequest struct {
	Method string // GET if empty
	// Path follows the connection's own path. It is escaped as in a URL, and may end with a query.
	Path string
	// Query replaces the parameters of the same names in the connection's URL and in Path.
	Query url.Values
	// URL, if set, is an address that a reply gave, such as that of the next page. It takes the place of Path and Query.
	URL *url.URL
	// Header may hold secrets, so another origin gets only its Accept.
	Header http.Header
	Body   []byte

	// Repeatable says that it does no harm if the server gets the request twice. Without it, a request is sent again only
	// if the server cannot have acted on it: no connection was made, the token had expired, or the status was 429.
	Repeatable bool
	// OnWait may be nil. It is told of each wait before another try.
	OnWait func(text string)
}

// HTTPReply is a reply with a 2xx status.
type HTTPReply struct {
	Status int
	Header http.Header
	// Body fails, and does not end, if it is cut short.
	Body io.Reader
	// Unframed says that only the closing of the connection ends Body, so that a cut cannot be told from its end.
	Unframed bool
	// URL is where the reply came from, and the base of its relative links. It may hold a secret, so show Name.
	URL  *url.URL
	Name string
}

// HTTPStatusError is a reply whose status is not 2xx. It is found with errors.As.
type HTTPStatusError struct {
	Status int
	// Text has the request, the status and the start of the body, with no secret.
	Text string
}

func (e *HTTPStatusError) Error() string { return e.Text }

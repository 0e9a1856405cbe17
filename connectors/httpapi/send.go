package httpapi

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

const maxRedirects = 10

// attempt is one try of a request, with its redirects.
type attempt struct {
	service *service
	request connectors.HTTPRequest
	address *url.URL

	stall     *time.Timer // ends the attempt when the server has sent nothing for the time limit
	connected atomic.Bool // from then on, the server may have acted on the request
}

// try makes one attempt. An error that another attempt might not meet is a *temporaryError.
func (s *service) try(ctx context.Context, request connectors.HTTPRequest, read func(*connectors.HTTPReply) error) error {
	address, err := s.address(request)
	if err != nil {
		return err
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	request.Method = cmp.Or(request.Method, http.MethodGet)
	a := &attempt{service: s, request: request, address: address}
	a.stall = time.AfterFunc(s.timeout, func() {
		cancel(fmt.Errorf("the server sent nothing for %s, which is the connection's timeout", s.timeout))
	})
	defer a.stall.Stop()

	response, err := a.followRedirects(ctx)
	if err != nil {
		return err
	}
	defer response.Body.Close()

	if response.StatusCode/100 != 2 {
		return a.statusError(response)
	}
	if read == nil {
		return nil
	}
	return a.readReply(ctx, response, read)
}

// title names the request in a message.
func (a *attempt) title() string { return a.request.Method + " " + a.service.name(a.address) }

func (a *attempt) followRedirects(ctx context.Context) (*http.Response, error) {
	for range maxRedirects + 1 {
		response, err := a.exchange(ctx)
		if err != nil || !isRedirect(response) {
			return response, err
		}

		_ = response.Body.Close() // nothing in it is needed
		if err := a.redirect(response); err != nil {
			return nil, err
		}
	}
	return nil, errcode.RequestRefused.Errorf("%s: the server has redirected the request more than %d times", a.title(), maxRedirects)
}

func isRedirect(response *http.Response) bool {
	switch response.StatusCode {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return response.Header.Get("Location") != ""
	}
	return false
}

// redirect points the attempt to where a reply sends it.
func (a *attempt) redirect(response *http.Response) error {
	location, err := a.address.Parse(response.Header.Get("Location"))
	if err != nil {
		return errcode.RequestRefused.Errorf("%s: the server redirects to something that is no URL", a.title())
	}

	switch response.StatusCode {
	case http.StatusSeeOther:
		if a.request.Method != http.MethodHead {
			a.request.Method = http.MethodGet
		}
		a.request.Body = nil
	case http.StatusMovedPermanently, http.StatusFound:
		// A browser would go on with GET, which drops the body and may well succeed.
		if a.request.Method != http.MethodGet && a.request.Method != http.MethodHead {
			return errcode.RequestRefused.Errorf("%s: the server answered %s, and points to %s; use that address",
				a.title(), response.Status, a.service.name(location))
		}
	}

	address, err := a.service.followable(location)
	if err != nil {
		return fmt.Errorf("%s: %w", a.title(), err)
	}
	a.address = address
	return nil
}

// exchange sends the request to the present address.
func (a *attempt) exchange(ctx context.Context) (*http.Response, error) {
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { a.connected.Store(true) }})
	request, err := http.NewRequestWithContext(traced, a.request.Method, a.address.String(), bytes.NewReader(a.request.Body))
	if err != nil {
		return nil, errcode.RequestRefused.Errorf("%s: %w", a.title(), withoutURL(err))
	}

	a.stall.Reset(a.service.timeout)
	if err := a.addHeaders(ctx, request); err != nil {
		return nil, err
	}

	response, err := a.service.client.Do(request)
	if err != nil {
		return nil, a.service.networkError(ctx, a.title(), err, a.connected.Load())
	}
	return response, nil
}

func (a *attempt) addHeaders(ctx context.Context, request *http.Request) error {
	request.Header.Set("User-Agent", "Stevedore")
	if !a.service.isOwnOrigin(a.address) {
		if len(a.request.Body) > 0 {
			return errcode.RequestRefused.Errorf("the server points to %s, but a request's body is not sent to another origin; "+
				"if you trust that address, put it in the connection", a.service.name(a.address))
		}
		request.Header["Accept"] = a.request.Header.Values("Accept")
		return nil
	}

	for name, values := range a.request.Header {
		request.Header[http.CanonicalHeaderKey(name)] = values
	}
	if err := checkHeaders(request.Header); err != nil {
		return err
	}

	if err := a.service.login.sign(ctx, request); err != nil {
		return a.service.tokenError(ctx, err)
	}
	return nil
}

func (a *attempt) readReply(ctx context.Context, response *http.Response, read func(*connectors.HTTPReply) error) error {
	a.stall.Stop()
	body := &watchedBody{attempt: a, body: response.Body}
	hasFrames := response.ProtoMajor > 1 || len(response.TransferEncoding) > 0 || response.Uncompressed
	err := read(&connectors.HTTPReply{
		Status: response.StatusCode, Header: response.Header, Body: body, Unframed: response.ContentLength < 0 && !hasFrames,
		URL: a.address, Name: a.service.name(a.address),
	})
	if body.failure != nil {
		return a.service.networkError(ctx, a.title()+": the reply broke off", body.failure, true)
	}
	return err
}

// watchedBody applies the time limit to each read, and keeps a failure, which its reader may have wrapped or ignored.
type watchedBody struct {
	attempt *attempt
	body    io.Reader
	failure error
}

func (b *watchedBody) Read(buffer []byte) (int, error) {
	b.attempt.stall.Reset(b.attempt.service.timeout)
	n, err := b.body.Read(buffer)
	b.attempt.stall.Stop()

	if err != nil && !errors.Is(err, io.EOF) {
		b.failure = err
	}
	return n, err
}

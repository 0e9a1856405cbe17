package httpapi

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

const firstDelay, longestDelay = 500 * time.Millisecond, 30 * time.Second

func (s *service) Send(ctx context.Context, request connectors.HTTPRequest, read func(*connectors.HTTPReply) error) error {
	for tries := 1; ; tries++ {
		err := s.tryWithValidToken(ctx, request, read)
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		failure, isTemporary := errors.AsType[*temporaryError](err)
		if !isTemporary {
			return err
		}

		delay, err := s.delayAfter(failure, request.Repeatable, tries)
		if err != nil {
			return err
		}
		if request.OnWait != nil {
			request.OnWait(fmt.Sprintf("%v; trying again in %s (%d of %d)", failure, delay, tries, s.retries))
		}

		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// tryWithValidToken gets a new token once, since a server may revoke one before it expires.
func (s *service) tryWithValidToken(ctx context.Context, request connectors.HTTPRequest, read func(*connectors.HTTPReply) error) error {
	err := s.try(ctx, request, read)
	if _, isRefused := errors.AsType[*tokenRefusal](err); !isRefused {
		return err
	}
	s.login.dropToken()
	return s.try(ctx, request, read)
}

// delayAfter returns how long to wait for the next try, or the error to give up with.
func (s *service) delayAfter(failure *temporaryError, isRepeatable bool, tries int) (time.Duration, error) {
	asked, isAsked := parseRetryAfter(failure.retryAfter, time.Now())
	switch {
	case failure.mayHaveActed && !isRepeatable && s.retries > 0:
		return 0, errcode.RequestFailed.Errorf("%w; it is not sent again, since the server may have acted on it", failure.error)
	case s.retries == 0:
		return 0, errcode.RequestFailed.Errorf("%w", failure.error)
	case tries > s.retries:
		return 0, errcode.RequestFailed.Errorf("%w; gave up after %d tries", failure.error, tries)
	case asked > s.maxWait:
		return 0, errcode.RequestFailed.Errorf("%w; it asks for a wait of %s, and the connection's max_wait is %s",
			failure.error, asked, s.maxWait)
	case isAsked:
		return asked, nil
	}
	return min(firstDelay<<min(tries-1, 10), longestDelay, s.maxWait), nil
}

// parseRetryAfter reads a number of seconds, or a date. It rounds up, so that no request comes too soon.
func parseRetryAfter(header string, now time.Time) (time.Duration, bool) {
	seconds, err := strconv.ParseFloat(header, 64)
	if err != nil {
		date, err := http.ParseTime(header)
		if err != nil {
			return 0, false
		}
		seconds = date.Sub(now).Seconds()
	}

	if math.IsNaN(seconds) {
		return 0, false
	}
	return time.Duration(math.Ceil(min(max(seconds, 0), math.MaxInt32))) * time.Second, true
}

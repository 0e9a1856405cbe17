package api

import (
	"context"
	"fmt"
	"io"
	"log/slog"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/tempfile"
	"stevedore/internal/builtinapi"
	"stevedore/internal/incremental/watermark"
)

// reply is a whole reply, which can be read more than once. It is valid until the next request.
type reply struct {
	connectors.HTTPReply
	body *io.SectionReader
	// isCut says that a preview has taken only the start.
	isCut bool
	// redact masks the connection's secrets.
	redact func(text string) string
}

// caller sends a step's requests.
type caller struct {
	node    builtinapi.Node
	options *requestOptions
	service connectors.HTTPService // nil until the first request
	body    *tempfile.File         // of the latest reply
}

func (c *caller) call(ctx context.Context, r request) (*reply, error) {
	if c.node.Designing() {
		return c.sample(ctx, r)
	}
	if err := c.connect(ctx); err != nil {
		return nil, err
	}

	whole := &reply{redact: c.service.Redact}
	err := c.send(ctx, r, func(streamed *connectors.HTTPReply) (err error) {
		whole.HTTPReply = *streamed
		whole.body, err = c.download(streamed.Body)
		return err
	})
	return whole, err
}

func (c *caller) connect(ctx context.Context) error {
	if c.service != nil {
		return nil
	}
	if err := c.node.CheckMayCall(); err != nil {
		return err
	}

	if c.node.Samples() != nil && !c.options.isRepeatable() {
		err := components.InvalidPropertyf("read_only", "is off, so a preview does not send the POST; turn it on if that changes nothing")
		return errcode.WithAnswers(err, errcode.PropertyAnswer("The POST only reads", "read_only", "true"))
	}

	service, err := c.node.OpenService(ctx, c.options.Connection)
	if err != nil {
		return err
	}

	c.service, _ = service.(connectors.HTTPService)
	if c.service == nil {
		return components.InvalidPropertyf("connection", "is not to a web API")
	}
	return nil
}

func (c *caller) send(ctx context.Context, r request, read func(*connectors.HTTPReply) error) error {
	if !c.options.isRepeatable() {
		c.node.MarkUnrepeatable()
	}
	r.OnWait = func(text string) { c.node.Log(slog.LevelWarn, text) }
	err := c.service.Send(ctx, r.HTTPRequest, read)
	for _, credential := range c.service.Credentials() {
		c.node.AddSecret(credential)
		c.node.NoteSent(credential)
	}
	return err
}

// download keeps a body on disk, since one reply may hold a whole table.
func (c *caller) download(body io.Reader) (_ *io.SectionReader, err error) {
	if c.body == nil {
		c.body, err = tempfile.New("reply")
		if err != nil {
			return nil, errTempFile(err)
		}
	}

	size, err := io.Copy(io.NewOffsetWriter(c.body, 0), body)
	if err != nil { // the service reports a fault of the network in place of this
		return nil, errTempFile(err)
	}
	return io.NewSectionReader(c.body, 0, size), nil
}

// sample makes a request if the user has asked for a preview, and otherwise takes what the last preview kept.
func (c *caller) sample(ctx context.Context, r request) (*reply, error) {
	address := c.node.Location(c.options.Connection).Address
	identity := watermark.Digest(c.options.Connection, address, r.Method, r.String(), fmt.Sprint(r.Header))
	sample, isKept := c.node.Samples().Get(identity)
	if !isKept || c.node.CheckMayCall() == nil {
		if err := c.connect(ctx); err != nil {
			return nil, err
		}
		sample = c.takeSample(ctx, r)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		c.node.Samples().Put(identity, sample)
	}

	kept := &reply{HTTPReply: sample.Reply, body: sectionOf(sample.Body), isCut: sample.IsCut, redact: c.node.Redact}
	if c.service != nil {
		kept.redact = c.service.Redact
	}
	return kept, sample.Err
}

func (c *caller) takeSample(ctx context.Context, r request) (sample builtinapi.Sample) {
	const mostBytes = 4 << 20
	sample.Err = c.send(ctx, r, func(streamed *connectors.HTTPReply) (err error) {
		sample.Body, err = io.ReadAll(io.LimitReader(streamed.Body, mostBytes))
		sample.IsCut = len(sample.Body) == mostBytes
		sample.Reply = *streamed
		sample.Reply.Body = nil
		return err
	})
	return sample
}

// isLeftOut tells whether a rehearsal must make no request, and has its report say so.
func (c *caller) isLeftOut() bool {
	if !c.node.Rehearsing() || c.options.isRepeatable() {
		return false
	}
	c.node.Unchecked("the POST and its rows, since it may change something; if it does not, turn on read_only")
	return true
}

func (c *caller) close() {
	if c.body != nil {
		_ = c.body.Close() // it holds only a copy
	}
}

func errTempFile(cause error) error {
	return errcode.SpillFailed.Errorf("cannot keep the replies in the temporary folder (set TMPDIR to use another): %w", cause)
}

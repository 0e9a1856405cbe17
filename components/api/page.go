package api

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"mime"
	"net/http"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/formats"
	"stevedore/internal/formats/xmlfile"
)

// page is one reply, taken apart.
type page struct {
	*reply
	envelope envelope
	// shape says what the body is, such as an array. lacksRecords says that it has null, or nothing, where its records belong.
	shape        string
	lacksRecords bool
	records      string // their path, if they lie in an envelope
	// encoding is nil for UTF-8, so that bad bytes reach the error data as they are.
	encoding encoding.Encoding
	// eachRecord passes on each record's text, as the record file takes it.
	eachRecord func(use func(raw []byte) error) error
	// eachValue passes on the values of one of those records, by their names. A record that is broken may give only some.
	eachValue func(raw []byte, use func(name, text []byte))
}

// text returns the body as UTF-8, from its start.
func (p *page) text() io.Reader {
	decoder := cmp.Or(p.encoding, encoding.Nop).NewDecoder()
	return transform.NewReader(io.NewSectionReader(p.body, 0, p.body.Size()), unicode.BOMOverride(decoder))
}

// start returns the first bytes of the text, after any space.
func (p *page) start() []byte {
	const enough = 2000
	start, _ := io.ReadAll(io.LimitReader(p.text(), enough)) // reading the records meets any error again
	return bytes.TrimSpace(start)
}

// unexpected quotes the reply, since that often says what is wrong.
func (p *page) unexpected(format string, args ...any) error {
	excerpt := strings.Join(strings.Fields(p.redact(string(p.start()))), " ")
	what := p.redact(fmt.Sprintf(format, args...))
	return errcode.UnexpectedReply.Errorf("%s. It reads: %s", what, cmp.Or(formats.Excerpt([]byte(excerpt), 200), "(nothing)"))
}

// checkFramed is for a text that may end after any line, so that only HTTP can tell that it is whole.
func (p *page) checkFramed(o *options) error {
	if !p.Unframed || o.AllowUnframed {
		return nil
	}
	err := errcode.UnexpectedReply.Errorf("the reply has no Content-Length and no chunks, so it could be cut short unnoticed; " +
		"ask for JSON or XML, or turn on allow_unframed")
	return errcode.WithAnswers(err, errcode.PropertyAnswer("Take it as whole", "allow_unframed", "true"))
}

// formatReader takes apart the pages of one format, and remembers what the first have shown.
type formatReader interface {
	// open fills in the page's envelope and eachRecord.
	open(p *page) error
	// frame sets the head and tail of the record file, and returns the properties with which Read file parses it.
	frame(file *recordFile) map[string]any
}

// pageReader takes apart all the replies of a step.
type pageReader struct {
	options *options
	// isPerRow says that a reply is more likely one record than a list.
	isPerRow bool

	format string
	reader formatReader // nil until a reply has had a body
}

func (r *pageReader) open(reply *reply) (*page, error) {
	p := &page{reply: reply, shape: noBody, eachValue: eachJSONValue}
	p.envelope = envelope{header: reply.Header}.without(r.options.IgnoreSigns)
	p.eachRecord = func(func([]byte) error) error { return nil }
	switch reply.Status {
	case http.StatusNoContent:
		return p, nil
	case http.StatusAccepted:
		return nil, p.unexpected("the status is 202 Accepted, so the server has yet to make the data")
	}

	format, err := r.formatOf(p)
	if err != nil {
		return nil, err
	}

	p.encoding, err = r.encodingOf(p, format)
	if err != nil {
		return nil, err
	}

	if format == formats.CSV || format == formats.JSONLines {
		if err := p.checkFramed(r.options); err != nil {
			return nil, err
		}
	}

	reader := r.reader
	if reader == nil {
		reader = r.newFormatReader(format)
	} else if format != r.format {
		return nil, p.unexpected("the reply is %s, and the earlier ones were %s", format, r.format)
	}
	if err := reader.open(p); err != nil {
		return nil, err
	}

	r.format = format
	r.reader = reader
	return p, nil
}

func (r *pageReader) newFormatReader(format string) formatReader {
	switch format {
	case formats.CSV:
		return &csvReader{options: r.options}
	case formats.XML:
		return &xmlReader{records: r.options.Records, ignored: r.options.IgnoreSigns, isPerRow: r.isPerRow}
	case formats.JSONLines:
		if r.options.Records == "" || r.options.Records == topLevel {
			return linesReader{}
		}
	}
	return &jsonReader{options: r.options, isPerRow: r.isPerRow}
}

// frame is that of JSON Lines if no reply has had a body.
func (r *pageReader) frame(file *recordFile) map[string]any {
	if r.reader == nil {
		return linesReader{}.frame(file)
	}
	return r.reader.frame(file)
}

var (
	webPage   = regexp.MustCompile(`(?is)^(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)*<(!doctype html|html|head|body)[\s>]`)
	jsonStart = regexp.MustCompile(`^(\{\s*["}]|\[\s*[{\]])`)
)

// formatOf looks at the text too, since servers often label an error as they would the data.
func (r *pageReader) formatOf(p *page) (string, error) {
	start := p.start()
	contentType := strings.ToLower(p.Header.Get("Content-Type"))
	labelled := formatByLabel(contentType)
	format := r.options.Format
	if format == auto {
		format = cmp.Or(labelled, formatByStart(start, contentType), formats.NamingOf(p.URL.Path).Format)
	}

	switch {
	case webPage.Match(start), format == "" && strings.Contains(contentType, "html"):
		return "", p.unexpected("the reply is a web page, such as one to log in; check the path and the connection's login")
	case acceptHeaders[format] == "":
		return "", p.unexpected("the reply's Content-Type, %q, names no format; set format if it is data", contentType)
	case format == formats.CSV && (jsonStart.Match(start) || bytes.HasPrefix(start, []byte("<?xml"))):
		return "", p.unexpected("the reply is not CSV")
	}
	return format, nil
}

func formatByLabel(contentType string) string {
	mediaType, _, _ := strings.Cut(contentType, ";")
	has := func(part string) bool { return strings.Contains(mediaType, part) }
	switch {
	case has("ndjson"), has("jsonl"), has("json-lines"):
		return formats.JSONLines
	case has("json"):
		return formats.JSON
	case has("csv"), has("tab-separated"):
		return formats.CSV
	case strings.HasSuffix(strings.TrimSpace(mediaType), "xml"):
		return formats.XML
	}
	return ""
}

func formatByStart(start []byte, contentType string) string {
	switch {
	case jsonStart.Match(start):
		return formats.JSON
	case bytes.HasPrefix(start, []byte("<")) && !strings.Contains(contentType, "html"):
		return formats.XML
	}
	return ""
}

// encodingOf ignores the charset of JSON, which is UTF-8 whatever a server's default says.
func (r *pageReader) encodingOf(p *page, format string) (encoding.Encoding, error) {
	_, parameters, _ := mime.ParseMediaType(p.Header.Get("Content-Type")) // a bad one has no charset
	name := r.options.Encoding
	if name == "" && (format == formats.CSV || format == formats.XML) {
		name = parameters["charset"]
	}

	switch {
	case name == "" && format == formats.XML:
		return xmlfile.Encoding(p.start())
	case name == "":
		return nil, nil
	}

	found, err := htmlindex.Get(name)
	if err != nil || found == encoding.Replacement {
		return nil, components.InvalidPropertyf("encoding", "%q is not an encoding; use a name such as utf-8 or windows-1252", name)
	}
	if found == unicode.UTF8 {
		return nil, nil
	}
	return found, nil
}

// withBadBytes undoes a decoder's U+FFFD, so that the record is rejected, and not loaded with that in a character's place.
func (p *page) withBadBytes(raw []byte) []byte {
	if p.encoding == nil {
		return raw
	}
	return bytes.ReplaceAll(raw, []byte("\uFFFD"), []byte{0xff})
}

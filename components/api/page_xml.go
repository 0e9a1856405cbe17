package api

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"io"
	"regexp"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/formats"
	"stevedore/internal/formats/xmlfile"
)

// xmlReader reads pages of XML.
type xmlReader struct {
	records  string // as it is given, or as an earlier page has shown it
	ignored  []string
	isPerRow bool
}

var errorRoot = regexp.MustCompile(`(?i)^(errors?|fault|exception|error_?response|exception_?report)$`)

func (r *xmlReader) open(p *page) error {
	text := formats.Text(func(use func(io.Reader) error) error { return use(p.text()) })
	found, err := xmlfile.ReadEnvelope(text, r.records, p.isCut)
	if err != nil && r.records == "" && r.isPerRow && errcode.AnswersOf(err) != nil {
		found, err = xmlfile.ReadEnvelope(text, topLevel, p.isCut)
	}

	if errorRoot.MatchString(found.Root) {
		return p.unexpected("the reply reports an error")
	}
	if err != nil {
		return errcode.WithAnswers(p.unexpected("the reply is not as expected (%v)", err), errcode.AnswersOf(err)...)
	}

	for _, value := range found.Values {
		path := strings.TrimPrefix(value.Path, "Body.") // of SOAP
		p.envelope.fields = append(p.envelope.fields, newField(path, parameter{text: value.Text}))
	}
	p.envelope = p.envelope.without(r.ignored)
	if failure, hasFailed := p.envelope.failure(); hasFailed {
		return p.unexpected("the reply reports an error (%s)", failure)
	}

	if !r.isPerRow {
		r.records = cmp.Or(r.records, found.Records)
	}
	p.shape = "<" + found.Root + ">"
	p.eachValue = eachXMLValue
	p.eachRecord = func(use func([]byte) error) error {
		return found.EachRecord(p.text(), func(raw []byte) error { return use(withLineFeeds(raw)) })
	}
	return nil
}

// eachXMLValue gives a record's own attributes, and the texts of its elements.
func eachXMLValue(raw []byte, use func(name, text []byte)) {
	decoder := xml.NewDecoder(bytes.NewReader(raw))
	var open []string // the record's element, and those within it
	for {
		token, err := decoder.Token()
		if err != nil { // its end, or a fault that the parser rejects
			return
		}

		switch token := token.(type) {
		case xml.StartElement:
			open = append(open, token.Name.Local)
			for i := 0; i < len(token.Attr) && len(open) == 1; i++ {
				use([]byte(token.Attr[i].Name.Local), []byte(token.Attr[i].Value))
			}
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			if len(open) > 1 {
				use([]byte(strings.Join(open[1:], ".")), bytes.TrimSpace(token))
			}
		}
	}
}

// withLineFeeds changes no value, since XML reads every kind of line end as a line feed.
func withLineFeeds(raw []byte) []byte {
	return bytes.ReplaceAll(bytes.ReplaceAll(raw, []byte("\r\n"), lineEnd), []byte("\r"), lineEnd)
}

func (*xmlReader) frame(file *recordFile) map[string]any {
	if file.isEmpty() {
		return linesReader{}.frame(file)
	}
	file.head = []byte("<records>\n")
	file.tail = []byte("</records>\n")
	return map[string]any{"format": formats.XML, "records": "/records/*"}
}

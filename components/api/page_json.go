package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/formats"
	"stevedore/internal/formats/jsonl"
)

// topLevel is the value of records that takes the outermost value for the records.
const topLevel = "."

// jsonReader reads pages of JSON.
type jsonReader struct {
	options  *options
	isPerRow bool
	found    string // the path of the records on an earlier page, if it was not given
}

func (*jsonReader) frame(file *recordFile) map[string]any { return linesReader{}.frame(file) }

func (r *jsonReader) open(p *page) error {
	path := r.givenPath()
	outline, err := readOutline(p, path)
	if err != nil && !p.isCut {
		return p.unexpected("the reply is cut short, or is not JSON (%v)", err)
	}

	switch outline.Kind {
	case jsonl.Object:
		return r.openObject(p, path, outline)
	case jsonl.Null: // as some servers write an empty list
		p.shape = jsonNull
		p.lacksRecords = true
		return nil
	case jsonl.ObjectArray:
		p.shape = jsonArray
		p.eachRecord = recordsAt(p, strings.TrimPrefix(path, topLevel))
		if p.Unframed && bytes.HasPrefix(p.start(), []byte("{")) { // JSON Lines under another label
			return p.checkFramed(r.options)
		}
		return nil
	}
	return p.unexpected("the reply is a single value, and not records")
}

func (r *jsonReader) givenPath() string {
	path := strings.TrimSuffix(strings.TrimPrefix(r.options.Records, "$."), "[*]")
	switch path {
	case "":
		return r.found
	case "$":
		return topLevel
	}
	return path
}

// readOutline keeps the text of a record that is an object, and of the arrays that may say something about the page.
func readOutline(p *page, path string) (jsonl.Outline, error) {
	return jsonl.ReadOutline(p.text(), func(at string, isArray bool) bool {
		if isArray {
			return at != path && noteArray.MatchString(at)
		}
		return at == path
	})
}

// noteArray is the name of an array that stands beside the records.
var noteArray = regexp.MustCompile(`(?i)(^|\.)_?(links?|errors?|warnings)$`)

func (r *jsonReader) openObject(p *page, path string, outline jsonl.Outline) (err error) {
	members := outline.Members
	if len(members) == 0 {
		p.shape = emptyObject
		p.lacksRecords = true
		return nil
	}

	p.shape = jsonObject
	p.envelope.fields = fieldsOf(members, path)
	for _, empty := range outline.EmptyObjects {
		p.envelope.fields = append(p.envelope.fields, newField(empty, parameter{}))
	}
	p.envelope = p.envelope.without(r.options.IgnoreSigns)

	failure, hasFailed := p.envelope.failure()
	isOneRecord := path == topLevel || path == "" && r.looksLikeRecord(members)
	if hasFailed && (!isOneRecord || !slices.ContainsFunc(members, mayBeData)) {
		return p.unexpected("the reply reports an error (%s)", failure)
	}

	if isOneRecord {
		if r.options.Pages == onePage { // its members are data, even one such as total
			p.envelope.fields = nil
		}
		p.eachRecord = recordsAt(p, "")
		return nil
	}

	if path == "" {
		path, err = r.findRecords(p, members)
		if err != nil || path == "" {
			p.lacksRecords = !slices.ContainsFunc(members, isArray)
			return err
		}
	}

	p.records = path
	p.envelope.fields = slices.DeleteFunc(p.envelope.fields, func(f field) bool { return f.path == path })
	return r.openRecords(p, path, members)
}

// statusKey is what a reply with no data may hold.
var statusKey = regexp.MustCompile(`(?i)^(msg|err|errmsg|errcode|errno|detail|title|reason|description|fault|exception|path|data|result)$` +
	`|^(fault|exception)\.`)

func mayBeData(member jsonl.Member) bool {
	isScalar := member.Kind == jsonl.String || member.Kind == jsonl.Literal || member.Kind == jsonl.Null
	return !jsonl.IsEnvelopeKey(member.Path) && (!isScalar || !statusKey.MatchString(member.Path))
}

func isArray(member jsonl.Member) bool {
	return (member.Kind == jsonl.ObjectArray || member.Kind == jsonl.EmptyArray) && !noteArray.MatchString(member.Path)
}

// looksLikeRecord tells an object that is the one record from one that wraps a list, or only reports something.
func (r *jsonReader) looksLikeRecord(members []jsonl.Member) bool {
	hasArray := slices.ContainsFunc(members, isArray)
	hasValues := slices.ContainsFunc(members, func(member jsonl.Member) bool { return !isArray(member) && mayBeData(member) })
	hasListedColumn := slices.ContainsFunc(members, func(member jsonl.Member) bool {
		return slices.ContainsFunc(r.options.Columns, func(c column) bool { return c.Name == member.Path })
	})

	switch {
	case r.options.Pages != onePage:
		return false
	case hasArray:
		return r.isPerRow && hasValues
	}
	return hasValues || r.isPerRow && hasListedColumn
}

// findRecords returns the path of the one array that can hold the records, or nothing if there plainly are none.
func (r *jsonReader) findRecords(p *page, members []jsonl.Member) (string, error) {
	var filled []string
	var answers []errcode.Answer
	for _, member := range members {
		if !isArray(member) {
			continue
		}
		answers = append(answers, errcode.PropertyAnswer("The rows are in "+member.Path, "records", member.Path))
		if member.Kind == jsonl.ObjectArray {
			filled = append(filled, member.Path)
		}
	}

	// An object that has other data may be the record itself, unless it is known to be a page.
	hasValues := slices.ContainsFunc(members, func(member jsonl.Member) bool { return !isArray(member) && mayBeData(member) })
	isList := !hasValues || r.options.Pages != onePage
	switch {
	case isList && len(filled) == 1 && len(answers) == 1:
		r.found = filled[0]
		return r.found, nil
	case isList && len(filled) == 0 && (len(answers) > 0 || r.mayLackRecords(p)):
		return "", nil
	}

	answers = append(answers[:min(len(answers), 4)], errcode.PropertyAnswer("The object is one row", "records", topLevel))
	err := p.unexpected("it is not clear where the reply has its records; set records to their path, or to a dot for the object itself")
	return "", errcode.WithAnswers(err, answers...)
}

// mayLackRecords tells whether a page with no array can be taken for an empty one.
func (r *jsonReader) mayLackRecords(p *page) bool {
	return r.options.RecordsOptional || p.envelope.total() == 0 || p.envelope.count() == 0 || p.envelope.saysIsLast()
}

func (r *jsonReader) openRecords(p *page, path string, members []jsonl.Member) error {
	isNullAbove := func(member jsonl.Member) bool {
		return member.Kind == jsonl.Null && strings.HasPrefix(path+".", member.Path+".")
	}
	at := slices.IndexFunc(members, func(member jsonl.Member) bool { return member.Path == path })
	hasOtherRecords := slices.ContainsFunc(members, func(member jsonl.Member) bool {
		return isArray(member) && member.Kind == jsonl.ObjectArray
	})

	switch {
	case slices.ContainsFunc(members, isNullAbove), at < 0 && !hasOtherRecords && r.mayLackRecords(p):
		p.lacksRecords = true
	case at < 0:
		return p.unexpected("the reply has nothing at %q; check records, or turn on records_optional if an empty list is left out", path)
	case members[at].Kind == jsonl.Object:
		p.eachRecord = func(use func([]byte) error) error { return use(onOneLine([]byte(members[at].Text))) }
	case members[at].Kind == jsonl.String, members[at].Kind == jsonl.Literal:
		return p.unexpected("the reply has a single value at %q, and not records; check records", path)
	default:
		p.eachRecord = recordsAt(p, path)
	}
	return nil
}

// fieldsOf leaves out the records. An array of links gives a field, such as links.next, for each.
func fieldsOf(members []jsonl.Member, records string) (fields []field) {
	for _, member := range members {
		switch {
		case member.Path == records, member.Kind == jsonl.EmptyArray:
		case member.Kind == jsonl.String, member.Kind == jsonl.Literal, member.Kind == jsonl.Null:
			fields = append(fields, newField(member.Path, parameter{text: member.Text, isNumber: member.Kind == jsonl.Literal}))
		case strings.HasSuffix(strings.TrimSuffix(strings.ToLower(member.Path), "s"), "link") && member.Kind == jsonl.ObjectArray:
			var links []struct{ Rel, Relation, Href, URL string }
			_ = json.Unmarshal([]byte(member.Text), &links) // links of another shape say nothing
			for _, l := range links {
				fields = append(fields, newField(member.Path+"."+l.Rel+l.Relation, parameter{text: l.Href + l.URL}))
			}
		default:
			list := newField(member.Path, parameter{text: cmp.Or(member.Text, "[…]")})
			list.isList = true
			fields = append(fields, list)
		}
	}
	return fields
}

func recordsAt(p *page, path string) func(func([]byte) error) error {
	return func(use func([]byte) error) error {
		var useErr error
		err := jsonl.EachRecord(p.text(), path, func(raw []byte) error {
			useErr = use(onOneLine(raw))
			return useErr
		})
		switch {
		case useErr != nil:
			return useErr
		case err != nil && !p.isCut:
			return p.unexpected("the reply is cut short, or is not as expected (%v)", err)
		}
		return nil
	}
}

func eachJSONValue(raw []byte, use func(name, text []byte)) {
	_ = jsonl.EachValue(raw, use) // the parser rejects a broken record
}

// onOneLine changes no value, since a JSON string holds no line break.
func onOneLine(raw []byte) []byte {
	if !bytes.ContainsAny(raw, "\r\n") {
		return raw
	}
	var joined []byte
	for line := range bytes.FieldsFuncSeq(raw, func(r rune) bool { return r == '\r' || r == '\n' }) {
		joined = append(joined, bytes.Trim(line, " \t")...)
		joined = append(joined, ' ')
	}
	return joined[:len(joined)-1]
}

// linesReader reads pages of JSON Lines. A broken line harms no other.
type linesReader struct{}

func (linesReader) frame(*recordFile) map[string]any {
	return map[string]any{"format": formats.JSONLines, "records": topLevel}
}

func (linesReader) open(p *page) error {
	if len(p.start()) > 0 {
		p.shape = textLines
	}
	p.eachRecord = func(use func([]byte) error) error {
		var last []byte // held back, since it may be cut or report an error
		lines := formats.NewLines(p.text())
		for {
			line, err := lines.Next()
			if errors.Is(err, io.EOF) {
				return useLastLine(p, last, use)
			}
			if err != nil {
				return err
			}
			if len(bytes.TrimSpace(line)) == 0 {
				continue
			}

			if last != nil {
				if err := use(last); err != nil {
					return err
				}
			}
			last = append(last[:0], line...)
		}
	}
	return nil
}

// useLastLine looks for an error, which is all that a server can send once it has begun a stream with 200.
func useLastLine(p *page, line []byte, use func([]byte) error) error {
	if line == nil || p.isCut {
		return nil
	}

	outline, err := jsonl.ReadOutline(bytes.NewReader(line), func(_ string, isArray bool) bool { return isArray })
	if err != nil {
		return p.unexpected("the reply's last line is not JSON, so it may be cut short")
	}

	failure, hasFailed := envelope{fields: fieldsOf(outline.Members, "")}.failure()
	if hasFailed && !slices.ContainsFunc(outline.Members, mayBeData) {
		return p.unexpected("the reply ends with an error (%s)", failure)
	}
	return use(line)
}

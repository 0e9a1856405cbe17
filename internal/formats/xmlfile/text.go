package xmlfile

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/dustin/go-humanize"

	"stevedore/internal/formats"
)

// textDecoder gives the text that character data stands for. It never opens a file or an address.
type textDecoder struct {
	entities map[string]string // those that the DOCTYPE gives as plain text
	expanded int               // the bytes that entities have added since the last record began
}

// isLiteral is true for text that stands for itself.
func isLiteral(text []byte) bool {
	return !slices.ContainsFunc(text, func(b byte) bool { return b == '&' || b < ' ' && b != '\n' && b != '\t' })
}

var (
	entityReference    = regexp.MustCompile(`&([^\s&;#]+);`)
	characterReference = regexp.MustCompile(`&#(x?)([[:xdigit:]]+);`)
)

// decode takes text, or a CDATA section.
func (d *textDecoder) decode(written []byte) ([]byte, error) {
	if isLiteral(written) && !hasPrefix(written, cdataStart) {
		return written, nil
	}

	if !hasPrefix(written, cdataStart) {
		if err := d.checkReferences(written); err != nil {
			return nil, err
		}
		written = bytes.ReplaceAll(written, []byte(cdataEnd), []byte("]]&gt;")) // an attribute may have it
	}

	decoder := xml.NewDecoder(bytes.NewReader(written))
	decoder.Entity = d.entities
	token, err := decoder.RawToken()
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		return nil, explainText(syntax)
	}

	text, _ := token.(xml.CharData)
	return text, err
}

func explainText(syntax *xml.SyntaxError) error {
	if strings.Contains(syntax.Msg, "entity") || strings.Contains(syntax.Msg, "EOF") {
		return fmt.Errorf("it has an & that stands for nothing known (%.80s); write &amp; for an &, and a character in place of "+
			"an entity, since no entity is read from outside the file or from within another", syntax.Msg)
	}
	return fmt.Errorf("it has a character that XML forbids (%s)", syntax.Msg)
}

func (d *textDecoder) checkReferences(written []byte) error {
	if found := firstSurrogate(written); found != nil {
		return fmt.Errorf("%s is half of a surrogate pair, which is no character", found)
	}
	if len(d.entities) == 0 {
		return nil
	}

	for rest := written; ; {
		at := entityReference.FindSubmatchIndex(rest)
		if at == nil {
			return nil
		}
		d.expanded += len(d.entities[string(rest[at[2]:at[3]])])
		if d.expanded > formats.MaxRowBytes {
			return fmt.Errorf("its entities stand for more than %s", humanize.IBytes(formats.MaxRowBytes))
		}
		rest = rest[at[1]:]
	}
}

// firstSurrogate finds a reference to half of a UTF-16 pair, which encoding/xml would turn into U+FFFD.
func firstSurrogate(written []byte) []byte {
	for rest := written; ; {
		at := characterReference.FindSubmatchIndex(rest)
		if at == nil {
			return nil
		}

		base := 10
		if at[3] > at[2] {
			base = 16
		}
		code, err := strconv.ParseInt(string(rest[at[4]:at[5]]), base, 32)
		if err == nil && utf16.IsSurrogate(rune(code)) {
			return rest[at[0]:at[1]]
		}
		rest = rest[at[1]:]
	}
}

var attributeSpaces = strings.NewReplacer("\r\n", " ", "\r", " ", "\n", " ", "\t", " ")

// decodeAttribute reads a line break or a tab as a space, as XML says. A writer that means one writes &#10; or &#9;.
func (d *textDecoder) decodeAttribute(written []byte) ([]byte, error) {
	if slices.ContainsFunc(written, func(b byte) bool { return b < ' ' }) {
		written = []byte(attributeSpaces.Replace(string(written)))
	}
	return d.decode(written)
}

const quoted = `"[^"]*"|'[^']*'`

var (
	declaration = regexp.MustCompile(`(?s)<!--.*?-->|<!(ENTITY|ATTLIST)\s+((?:[^>"']|` + quoted + `)*)>`)
	plainEntity = regexp.MustCompile(`^([^\s%]+)\s+(` + quoted + `)\s*$`)
	dataDefault = regexp.MustCompile(`(\S+)\s+(?:\w+|\([^)]*\))\s+(?:#FIXED\s+)?(?:` + quoted + `)`)
)

// readDoctype takes the entities that are plain text. Any other stays unknown, so a record that uses it is rejected.
func (d *textDecoder) readDoctype(doctype []byte) error {
	d.entities = map[string]string{}
	for _, match := range declaration.FindAllSubmatch(doctype, -1) {
		keyword, body := string(match[1]), match[2]
		if found := dataDefault.FindSubmatch(body); keyword == "ATTLIST" && found != nil && !hasPrefix(found[1], "xml") {
			return fmt.Errorf("its DOCTYPE gives the attribute %s a default, which would be missed; "+
				"have the values written out, as by xmllint --dtdattr --dropdtd", found[1])
		}

		entity := plainEntity.FindSubmatch(body)
		if keyword != "ENTITY" || entity == nil {
			continue
		}

		name, written := string(entity[1]), entity[2][1:len(entity[2])-1]
		if _, isDeclared := d.entities[name]; isDeclared || bytes.Contains(written, []byte("<")) {
			continue
		}
		if text, err := new(textDecoder).decode(written); err == nil {
			d.entities[name] = string(text)
		}
	}
	return nil
}

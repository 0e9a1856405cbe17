package xmlfile

import (
	"regexp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"stevedore/connectors/errcode"
)

var declaredEncoding = regexp.MustCompile(`^\s*<\?xml\s[^>]*?encoding\s*=\s*["']([^"']*)["']`)

// Encoding returns the encoding that the start of a file with no byte order mark declares, or nil for UTF-8.
func Encoding(start []byte) (encoding.Encoding, error) {
	switch {
	case hasPrefix(start, "<\x00"):
		return htmlindex.Get("utf-16le")
	case hasPrefix(start, "\x00<"):
		return htmlindex.Get("utf-16be")
	}

	match := declaredEncoding.FindSubmatch(start)
	if match == nil {
		return nil, nil
	}

	// A declaration that reads as ASCII is not in UTF-16, whatever it says. Programs that write XML to a string first get this wrong.
	name := strings.ToLower(string(match[1]))
	if name == "utf8" || name == "utf-8" || strings.HasPrefix(name, "utf-16") || strings.HasSuffix(name, "ascii") {
		return nil, nil
	}

	found, err := htmlindex.Get(name)
	if err != nil || found == encoding.Replacement {
		return nil, errcode.FileLayout.Errorf(
			"it declares the encoding %.40q, which is not known; set encoding to another name for it, or convert it to UTF-8", match[1])
	}
	return found, nil
}

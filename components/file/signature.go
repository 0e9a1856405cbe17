package file

import (
	"bufio"
	"bytes"
	"context"
	"regexp"
	"slices"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"stevedore/connectors/errcode"
	"stevedore/internal/formats"
)

// This file names a file that is of another kind than its format.

var otherEndings = []string{
	".xls", ".xlsb", ".ods", ".numbers", ".html", ".pdf", ".avro", ".orc", ".zip", ".7z", ".tar", ".tgz", ".bz2", ".xz",
}

// signature is the first bytes by which a kind of file is known.
type signature struct {
	start  *regexp.Regexp
	format string // that reads it, if any
	what   string
	// mayBeXML says that XML data can start in the same way.
	mayBeXML bool
}

func newSignature(start, format, what string) signature {
	return signature{start: regexp.MustCompile(`^(?s:` + start + `)`), format: format, what: what}
}

func (s signature) orXML() signature {
	s.mayBeXML = true
	return s
}

const (
	webPage    = "a web page; if it came from a download, that may have failed"
	zipArchive = "a zip archive; set compression to zip or, if it is a workbook, set format to xlsx"
)

const xmlStart = `\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)*`

// In these patterns, \x{NN} stands for one byte.
var signatures = []signature{
	newSignature(`SQLite format 3\x00`, "", "a SQLite database; read its tables with Read table and a sqlite: connection"),
	newSignature(`PK\x03\x04.*(\[Content_Types\]\.xml|_rels/|xl/|docProps/)`, formats.Excel,
		"a workbook or another Office file; set format to xlsx"),
	newSignature(`PK\x03\x04.*opendocument`, "", "an OpenDocument file; save it as .xlsx or CSV"),
	newSignature(`PK(\x03\x04|\x05\x06)`, formats.Excel, zipArchive),
	newSignature(`\x{d0}\x{cf}\x11\x{e0}`, "", "an old Excel workbook, or one with a password; save it as a plain .xlsx or as CSV"),
	newSignature(`PAR1\x15`, formats.Parquet, "Parquet; set format to parquet"),
	newSignature(`PARE.*\x00`, "", "an encrypted Parquet file; have it written without encryption"),
	newSignature(`\x1f\x{8b}`, "", "compressed; set compression to gzip"),
	newSignature(`\x28\x{b5}\x2f\x{fd}`, "", "compressed; set compression to zstd"),
	newSignature(`BZh\d1AY&SY|\x{fd}7zXZ\x00|7z\x{bc}\x{af}|Rar!\x1a|.{257}ustar[ \x00]`, "",
		"an archive, or compressed with neither gzip nor zstd; unpack it"),
	newSignature(`Obj\x01|ARROW1\x00|ORC.{0,3}\x00`, "", "an Avro, Arrow or ORC file; have it written as Parquet or CSV"),
	newSignature(`PGDMP\x01`, "", "a PostgreSQL dump; restore it with pg_restore"),
	newSignature(`%PDF-`, "", "a PDF document; export its table as CSV"),
	newSignature(`\x{89}PNG|\x{ff}\x{d8}\x{ff}`, "", "a picture"),
	newSignature(xmlStart+`<(transformation|job)>`, "",
		"a Kettle transformation or job, which holds no rows; read the files that it reads").orXML(),
	newSignature(xmlStart+`<(pipeline|workflow)>`, "",
		"a Hop pipeline or workflow, which holds no rows; read the files that it reads").orXML(),
	newSignature(`(?i:`+xmlStart+`<(!doctype html|html)[ >])`, "", webPage),
	newSignature(`\s*<\?xml`, formats.XML, "XML; set format to xml"),
	newSignature(`(?i:`+xmlStart+`<table[ >])`, "", webPage).orXML(),
	newSignature(`\s*(\[\s*)?\{\s*"[^"\n]*"\s*:`, formats.JSON, "JSON; set format to json"),
}

// checkKind says what a file is if its format plainly cannot read it, and otherwise whether its text goes through a decoder.
func (s *source) checkKind(ctx context.Context, format string, byEnding bool) (decoded bool, err error) {
	const enough = 2000
	err = s.withBytes(&pass{stopped: ctx.Err}, func(contents *bufio.Reader) error {
		start, _ := contents.Peek(enough) // reading it meets any error again
		s.markedEncoding = encodingByMark(start)
		decoded = s.encodingName() != formats.UTF8
		return checkStart(bytes.TrimPrefix(start, []byte("\uFEFF")), format, byEnding)
	})
	if ending := formats.NamingOf(s.name).Ending; err == nil && byEnding && slices.Contains(otherEndings, ending) {
		err = errcode.FileLayout.Errorf(
			"%s files cannot be read; unpack it or save it as CSV or .xlsx, or set format if it is one of those already", ending)
	}

	return decoded, err
}

func encodingByMark(start []byte) string {
	switch {
	case bytes.HasPrefix(start, []byte("\uFEFF")):
		return formats.UTF8
	case bytes.HasPrefix(start, []byte("\xff\xfe")):
		return "utf-16le"
	case bytes.HasPrefix(start, []byte("\xfe\xff")):
		return "utf-16be"
	}
	return ""
}

// isPlainText rules out every kind quickly, for there may be very many files.
func isPlainText(start []byte) bool {
	if len(start) == 0 || !unicode.IsLetter(rune(start[0])) {
		return false
	}
	hasControlByte := slices.ContainsFunc(start, func(b byte) bool { return b < '\t' })
	return !hasControlByte && utf8.Valid(start)
}

func checkStart(start []byte, format string, byEnding bool) error {
	if isPlainText(start) {
		return nil
	}
	if format == formats.JSONLines {
		format = formats.JSON
	}

	text, _ := charmap.ISO8859_1.NewDecoder().Bytes(start) // a character for each byte, which cannot fail
	i := slices.IndexFunc(signatures, func(k signature) bool { return k.start.Match(text) })
	if i < 0 || signatures[i].format == format || signatures[i].mayBeXML && format == formats.XML {
		return nil
	}
	if signatures[i].format == formats.JSON && !byEnding { // JSON is text, and may be read as such on purpose
		return nil
	}

	err := errcode.FileLayout.Errorf("it is %s", signatures[i].what)
	if signatures[i].format == "" {
		return err
	}

	answers := []errcode.Answer{errcode.PropertyAnswer("Read it as "+signatures[i].format, "format", signatures[i].format)}
	if signatures[i].what == zipArchive {
		answers = slices.Insert(answers, 0, errcode.PropertyAnswer("Read its members", "compression", formats.Zip))
	}
	return errcode.WithAnswers(err, answers...)
}

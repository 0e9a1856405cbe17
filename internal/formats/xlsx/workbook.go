package xlsx

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/flate"

	"stevedore/connectors/errcode"
	"stevedore/internal/formats"
)

// Sheets are read from the XML, not through excelize: its row iterator tells neither a cell's type nor its style, and
// takes broken XML for the sheet's end.

// The limits on a workbook, unpacked. The shared texts are held in memory.
const (
	maxBytes       = 4 << 30
	maxSharedBytes = 512 << 20
)

type workbook struct {
	parts      map[string]*zip.File // by name in lower case
	sheets     []sheetEntry
	is1904     bool
	styles     []style
	shared     []byte
	sharedEnds []uint32
	// uncalculated says that a program which works out no formulas wrote it. Some store 0 for each.
	uncalculated bool
	stopped      func() error // may be nil
}

type sheetEntry struct {
	Name  string `xml:"name,attr"`
	State string `xml:"state,attr"`
	ID    string `xml:"id,attr"`
	part  string
}

func damaged(cause error) error {
	if errcode.Of(cause) != errcode.Unexpected {
		return cause
	}
	return errcode.FileUnreadable.Errorf("the workbook is damaged: %w", cause)
}

func openWorkbook(file io.ReaderAt, size int64) (*workbook, error) {
	if size == 0 {
		return nil, errcode.FileLayout.Errorf("it is empty, so its columns are not known")
	}

	archive, err := zip.NewReader(file, size)
	if err != nil {
		return nil, errcode.FileLayout.Errorf("it is not an .xlsx workbook; if it was cut short, fetch it again; " +
			"if it is an old .xls or has a password, save it again as a plain .xlsx, and if it is text, set format")
	}

	archive.RegisterDecompressor(zip.Deflate, flate.NewReader) // faster than the standard one
	b := &workbook{parts: map[string]*zip.File{}}
	total := uint64(0)
	for _, part := range archive.File { // the zip reader holds each part to the size that it declares
		total += min(part.UncompressedSize64, maxBytes+1)
		if total > maxBytes {
			return nil, errcode.FileLayout.Errorf("the workbook unpacks to more than %s; save it as CSV", humanize.IBytes(maxBytes))
		}
		b.parts[strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))] = part
	}

	if err := b.readIndex(); err != nil {
		return nil, damaged(err)
	}

	return b, nil
}

type relationship struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

// related returns the parts that one refers to, by their id and by their kind.
func (b *workbook) related(part string) (byID, byKind map[string]string, err error) {
	var list struct {
		Items []relationship `xml:"Relationship"`
	}
	folder, name := path.Split(part)
	err = b.decode(folder+"_rels/"+name+".rels", &list)
	byID = map[string]string{}
	byKind = map[string]string{}
	for _, item := range list.Items {
		target, absolute := strings.CutPrefix(item.Target, "/")
		if !absolute {
			target = path.Join(folder, target)
		}
		byID[item.ID], byKind[path.Base(item.Type)] = target, target
	}

	return byID, byKind, err
}

func (b *workbook) readIndex() error {
	_, top, err := b.related("")
	main := top["officeDocument"]
	if err != nil || !strings.HasSuffix(main, ".xml") {
		return errcode.FileLayout.Errorf("it is a zip file, but no .xlsx workbook; save it again as .xlsx")
	}

	var index struct {
		Settings struct {
			Is1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Calculation struct {
			OnLoad bool `xml:"fullCalcOnLoad,attr"`
		} `xml:"calcPr"`
		Sheets []sheetEntry `xml:"sheets>sheet"`
	}
	byID, byKind, err := b.related(main)
	if err == nil {
		err = b.decode(main, &index)
	}

	b.sheets = index.Sheets
	b.is1904 = index.Settings.Is1904
	b.uncalculated = index.Calculation.OnLoad
	for i := range b.sheets {
		b.sheets[i].part = byID[b.sheets[i].ID]
	}

	if part := byKind["styles"]; err == nil && part != "" {
		err = b.readStyles(part)
	}
	if part := strings.ToLower(byKind["sharedStrings"]); err == nil && b.parts[part] != nil {
		err = b.readShared(part)
	}

	return err
}

// tokens reads a part's XML. One element may not fill the memory, so the reader allows more only as it goes.
type tokens struct {
	*xml.Decoder
	buffered  *bufio.Reader // the decoder reads from it a byte at a time, and keeps none back after a tag
	contents  io.ReadCloser
	bytesLeft int
}

func (b *workbook) open(name string) (*tokens, error) {
	part := b.parts[strings.ToLower(name)]
	if part == nil {
		return nil, errors.New("it lacks the part " + strconv.Quote(name))
	}
	contents, err := part.Open()
	return newTokens(contents), err
}

func newTokens(contents io.ReadCloser) *tokens {
	t := &tokens{contents: contents}
	t.buffered = bufio.NewReaderSize(t, 32<<10)
	t.Decoder = xml.NewDecoder(t.buffered)
	t.resetLimit()
	return t
}

func (t *tokens) resetLimit() { t.bytesLeft = formats.MaxRowBytes }

func (t *tokens) Read(p []byte) (int, error) {
	if t.bytesLeft <= 0 {
		return 0, errcode.FileLayout.Errorf("a row or a setting of the workbook unpacks to more than %s",
			humanize.IBytes(formats.MaxRowBytes))
	}
	n, err := t.contents.Read(p)
	t.bytesLeft -= n
	return n, err
}

// nextToken returns the next token of an element that has not ended.
func (t *tokens) nextToken() (xml.Token, error) {
	token, err := t.RawToken()
	if errors.Is(err, io.EOF) {
		return nil, io.ErrUnexpectedEOF
	}
	return token, err
}

// appendText adds the text up to the end of the element that has begun. In rich text only <t> counts, and not the phonetic guides in <rPh>.
func (t *tokens) appendText(out []byte, rich bool) ([]byte, error) {
	start := len(out)
	counts := !rich
	inPhonetic := false
	for depth := 1; depth > 0; {
		token, err := t.nextToken()
		switch token := token.(type) {
		case xml.StartElement:
			depth++
			inPhonetic = inPhonetic || token.Name.Local == "rPh"
			counts = token.Name.Local == "t" && !inPhonetic
		case xml.EndElement:
			depth--
			counts = false
			inPhonetic = inPhonetic && token.Name.Local != "rPh"
		case xml.CharData:
			if counts {
				out = append(out, token...)
			}
		case nil:
			return nil, err
		}
	}

	if bytes.Contains(out[start:], []byte("_x")) {
		out = append(out[:start], escapes.ReplaceAllFunc(out[start:], unescape)...)
	}

	return out, nil
}

// escapes is how a workbook writes what XML cannot, as UTF-16.
var escapes = regexp.MustCompile(`(?:_x[0-9A-Fa-f]{4}_)+`)

func unescape(run []byte) []byte {
	var units []uint16
	for ; len(run) > 0; run = run[len("_x000D_"):] {
		unit, _ := strconv.ParseUint(string(run[2:6]), 16, 16) // the pattern has matched it
		units = append(units, uint16(unit))
	}
	return []byte(string(utf16.Decode(units)))
}

func (b *workbook) decode(part string, into any) error {
	t, err := b.open(part)
	if err != nil {
		return err
	}
	defer t.contents.Close()
	return t.Decode(into)
}

func (b *workbook) readShared(part string) error {
	if b.parts[part].UncompressedSize64 > maxSharedBytes {
		return errcode.FileLayout.Errorf("the workbook's texts unpack to more than %s; save it as CSV", humanize.IBytes(maxSharedBytes))
	}

	t, err := b.open(part)
	if err != nil {
		return err
	}
	defer t.contents.Close()

	for {
		token, err := t.RawToken()
		if element, ok := token.(xml.StartElement); ok && element.Name.Local == "si" {
			t.resetLimit()
			b.shared, err = t.appendText(b.shared, true)
			b.sharedEnds = append(b.sharedEnds, uint32(len(b.shared)))
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (b *workbook) sharedText(index []byte) ([]byte, error) {
	i, err := strconv.Atoi(string(bytes.TrimSpace(index)))
	if err != nil || i < 0 || i >= len(b.sharedEnds) {
		return nil, errors.New("a cell refers to a text that is not there")
	}
	if i == 0 {
		return b.shared[:b.sharedEnds[0]], nil
	}
	return b.shared[b.sharedEnds[i-1]:b.sharedEnds[i]], nil
}

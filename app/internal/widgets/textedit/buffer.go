package textedit

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// buffer is a text with its selection and its history. Places in it are byte offsets.
type buffer struct {
	text           string
	starts         []int // of each line
	widest         int   // line, in cells
	wrapAt         int   // the cells after which a line is broken in two, or 0
	cursor, anchor int
	undo, redo     []change
}

// change put one piece of text in another's place.
type change struct {
	at                int
	removed, inserted string
}

func (b *buffer) reset(text string) {
	line, column := b.position(b.cursor)
	b.undo = nil
	b.redo = nil
	b.setText(text)
	b.moveTo(b.offset(line, column), false)
}

func (b *buffer) setText(text string) {
	b.text = text
	b.starts = b.starts[:0]
	b.widest = 0
	start := 0
	for line := range strings.SplitSeq(text, "\n") {
		for row := b.firstRow(line); row != line; row = b.firstRow(line) {
			b.starts = append(b.starts, start)
			start += len(row)
			line = line[len(row):]
		}
		b.starts = append(b.starts, start)
		b.widest = max(b.widest, cellsOf(line))
		start += len(line) + 1
	}
}

// firstRow is as much of a line as fits, broken after a space where there is one.
func (b *buffer) firstRow(line string) string {
	if b.wrapAt == 0 {
		return line
	}

	used := 0
	for i, r := range line {
		used += cells(r)
		if used <= b.wrapAt {
			continue
		}
		if space := strings.LastIndexByte(line[:i], ' '); space > 0 {
			return line[:space+1]
		}
		return line[:i]
	}

	return line
}

// lineEnd is the last place on a line. One that is wrapped ends before its last character, as the place after it starts the next.
func (b *buffer) lineEnd(index int) int {
	end := b.starts[index] + len(b.line(index))
	if index+1 < len(b.starts) && b.starts[index+1] == end {
		_, size := utf8.DecodeLastRuneInString(b.text[:end])
		return end - size
	}
	return end
}

func (b *buffer) line(index int) string {
	if index+1 == len(b.starts) {
		return b.text[b.starts[index]:]
	}
	return strings.TrimSuffix(b.text[b.starts[index]:b.starts[index+1]], "\n")
}

const tabCells = 4

// cells is the room that a character takes on the editor's grid.
func cells(r rune) int {
	switch {
	case r == '\t':
		return tabCells
	case r < utf8.RuneSelf:
		return 1
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

func cellsOf(text string) (n int) {
	for _, r := range text {
		n += cells(r)
	}
	return n
}

// position returns the line and the cell of a place, both from 0.
func (b *buffer) position(offset int) (line, column int) {
	if offset == 0 {
		return 0, 0
	}
	line, atStart := slices.BinarySearch(b.starts, offset)
	if !atStart {
		line--
	}
	return line, cellsOf(b.text[b.starts[line]:offset])
}

// offset returns the place nearest to a line and a cell.
func (b *buffer) offset(line, column int) int {
	line = min(max(line, 0), len(b.starts)-1)
	for i, r := range b.line(line) {
		column -= cells(r)
		if column < 0 {
			return b.starts[line] + i
		}
	}
	return b.lineEnd(line)
}

func (b *buffer) moveTo(offset int, selecting bool) {
	b.cursor = offset
	if !selecting {
		b.anchor = offset
	}
}

func (b *buffer) selection() (start, end int) {
	return min(b.cursor, b.anchor), max(b.cursor, b.anchor)
}

func (b *buffer) selected() string {
	start, end := b.selection()
	return b.text[start:end]
}

// step returns the place one character before the cursor, or after it.
func (b *buffer) step(forward bool) int {
	if forward {
		_, size := utf8.DecodeRuneInString(b.text[b.cursor:])
		return b.cursor + size
	}
	_, size := utf8.DecodeLastRuneInString(b.text[:b.cursor])
	return b.cursor - size
}

func inWord(r rune) bool      { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }
func outsideWord(r rune) bool { return !inWord(r) }

// stepWord returns the far end of the word before the cursor, or after it.
func (b *buffer) stepWord(forward bool) int {
	if forward {
		return len(b.text) - len(strings.TrimLeftFunc(strings.TrimLeftFunc(b.text[b.cursor:], outsideWord), inWord))
	}
	return len(strings.TrimRightFunc(strings.TrimRightFunc(b.text[:b.cursor], outsideWord), inWord))
}

func (b *buffer) selectWord() {
	b.anchor = len(strings.TrimRightFunc(b.text[:b.cursor], inWord))
	b.cursor = len(b.text) - len(strings.TrimLeftFunc(b.text[b.cursor:], inWord))
}

// indent is the blank start of a line.
func (b *buffer) indent(line int) string {
	text := b.line(line)
	return text[:len(text)-len(strings.TrimLeft(text, " \t"))]
}

// insert puts text in the selection's place. The letters of a word are undone together.
func (b *buffer) insert(text string) {
	start, _ := b.selection()
	c := change{start, b.selected(), text}
	if c.removed == "" && text == "" {
		return
	}
	b.apply(c)
	b.redo = nil
	if n := len(b.undo); n > 0 && b.undo[n-1].continuedBy(c) {
		b.undo[n-1].inserted += text
	} else {
		b.undo = append(b.undo, c)
	}
}

func (c change) continuedBy(next change) bool {
	letter, size := utf8.DecodeRuneInString(next.inserted)
	typesOneLetter := next.removed == "" && size == len(next.inserted) && inWord(letter)
	typedAWord := c.inserted != "" && !strings.ContainsFunc(c.inserted, outsideWord)
	adjacent := next.at == c.at+len(c.inserted)
	return typedAWord && typesOneLetter && adjacent
}

func (b *buffer) apply(c change) {
	b.setText(b.text[:c.at] + c.inserted + b.text[c.at+len(c.removed):])
	b.moveTo(c.at+len(c.inserted), false)
}

// revert takes back the last change of one history, and notes that in the other.
func (b *buffer) revert(from, back *[]change) {
	if len(*from) == 0 {
		return
	}
	last := (*from)[len(*from)-1]
	inverse := change{last.at, last.inserted, last.removed}
	*from = (*from)[:len(*from)-1]
	*back = append(*back, inverse)
	b.apply(inverse)
}

package command

import (
	"strings"

	"github.com/dustin/go-humanize"
)

const (
	keptBytes = 64 << 10
	// marginBytes more are held, and dropped only after masking. So the cut leaves no piece of a secret that is shorter than that.
	marginBytes = 16 << 10
	heldBytes   = keptBytes + marginBytes
)

// capture takes all that a program writes, and holds its start or its end.
type capture struct {
	keepsEnd bool
	held     []byte
	total    int64
}

func (c *capture) Write(data []byte) (int, error) {
	c.total += int64(len(data))
	if c.keepsEnd {
		c.held = append(c.held, data...)
		c.held = c.held[max(0, len(c.held)-heldBytes):]
	} else {
		c.held = append(c.held, data[:min(len(data), heldBytes-len(c.held))]...)
	}
	return len(data), nil
}

// text returns the output as a variable's value. One that is cut says so itself, so that nobody takes it for the whole.
func (c *capture) text(mask func(string) string) string {
	text := mask(string(c.held))
	kept := min(len(text), keptBytes)
	if c.total > heldBytes {
		kept = max(0, min(kept, len(text)-marginBytes))
	}

	note := "[cut from " + humanize.Comma(c.total) + " bytes]"
	switch {
	case kept == len(text):
	case c.keepsEnd:
		text = note + "\n" + text[len(text)-kept:]
	default:
		text = text[:kept] + "\n" + note
	}

	text = strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
	return strings.TrimRight(text, "\r\n")
}

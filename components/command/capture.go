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

// start returns the output as it was written, since it may be loaded. The run masks a variable wherever it shows one.
func (c *capture) start(mask func(string) string) string {
	text := string(c.held)
	masked := mask(text) // which also tells the run of the secrets in it
	if len(text) <= keptBytes {
		return asValue(text)
	}

	// The piece of a secret would not be recognised, so the cut goes before it.
	kept := keptBytes
	for step := 1; !strings.HasPrefix(masked, mask(text[:kept])); step *= 2 {
		kept = max(0, kept-step)
	}
	return asValue(text[:kept] + "\n" + c.cutNote())
}

// maskedEnd returns the output as a message for people.
func (c *capture) maskedEnd(mask func(string) string) string {
	text := mask(string(c.held))
	kept := min(len(text), keptBytes)
	if c.total > heldBytes {
		kept = max(0, min(kept, len(text)-marginBytes))
	}
	if kept == len(text) {
		return asValue(text)
	}
	return asValue(c.cutNote() + "\n" + text[len(text)-kept:])
}

// cutNote keeps anybody from taking a part for the whole.
func (c *capture) cutNote() string { return "[cut from " + humanize.Comma(c.total) + " bytes]" }

func asValue(text string) string {
	text = strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
	return strings.TrimRight(text, "\r\n")
}

package schedule

import (
	"strings"
	"time"
)

// Duration is a length of time that is written as text, such as 30s or 1h30m.
type Duration time.Duration

// ParseDuration reads such a text. An empty one is 0.
func ParseDuration(text string) (Duration, error) {
	if text == "" {
		return 0, nil
	}
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed < 0 {
		return 0, invalidf("%q is no length of time; write one such as 30s, 15m or 1h30m", text)
	}
	return Duration(parsed), nil
}

// String leaves out minutes and seconds that are 0 at the end, and gives nothing for 0.
func (d Duration) String() string {
	if d == 0 {
		return ""
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(time.Duration(d).String())
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	*d, err = ParseDuration(string(text))
	return err
}

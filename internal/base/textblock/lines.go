package textblock

import "slices"

// Lines is lines of text that grow side by side, each in a room of its own.
type Lines struct {
	Text []byte
	Ends []uint32 // where each line goes on
	room int
}

// Begin starts empty lines of at most the given length: count of them, or as many as suit the processor's cache.
func (l *Lines) Begin(count, longest int) {
	const cacheBytes, cacheLine = 24 << 10, 64
	l.room = ((longest+Slack)/cacheLine + 1 | 1) * cacheLine // an odd number, so that the lines do not compete for one part of the cache
	count = min(count, cacheBytes/l.room+16)
	if l.room > cacheBytes {
		count = 1
	}
	l.Text = slices.Grow(l.Text[:0], count*l.room)[:count*l.room]
	l.Ends = l.Ends[:0]
	for i := range count {
		l.Ends = append(l.Ends, uint32(i*l.room))
	}
}

// Len returns the number of lines.
func (l *Lines) Len() int { return len(l.Ends) }

// Extend has add append to each line in turn.
func (l *Lines) Extend(add func(line []byte, i int) []byte) {
	for i, end := range l.Ends {
		l.Ends[i] = uint32(len(add(l.Text[:end], i)))
	}
}

// AppendTo appends the lines, each with its line feed.
func (l *Lines) AppendTo(out []byte) []byte {
	for i, end := range l.Ends {
		l.Text[end] = '\n'
		out = append(out, l.Text[i*l.room:end+1:(i+1)*l.room-Slack]...) // it panics if the line may have overwritten the next
	}
	return out
}

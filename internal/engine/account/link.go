package account

// Link counts the rows that go from one node to another.
type Link struct {
	sender, receiver *Node
	isErrorData      bool
	rows             int64
}

// NewLink starts the count of a link. A report is one that leaves an errors or a totals port.
func NewLink(sender, receiver *Node, isReport bool) *Link {
	return &Link{sender: sender, receiver: receiver, isErrorData: isReport || sender.role.OnlyErrorData}
}

// IsErrorData tells whether the rows come from an errors or a totals port, directly or through other nodes.
func (l *Link) IsErrorData() bool { return l.isErrorData }

// Rows returns the number of rows so far.
func (l *Link) Rows() int64 {
	l.receiver.mu.Lock()
	defer l.receiver.mu.Unlock()
	return l.rows
}

// Add counts rows that the sender has not emitted: those of an errors or a totals port, or of a checkpoint.
func (l *Link) Add(rows int64) {
	l.receiver.update(func(*Figures) { l.add(rows) })
}

// Bypass counts rows that went from a source to the receiver inside a database.
func (l *Link) Bypass(rows int64) {
	l.sender.update(func(f *Figures) {
		f.Read += rows
		f.Out += rows
		l.add(rows)
	})
}

// Abandon counts the rows so far as unattempted, since the receiver will not read them.
func (l *Link) Abandon() {
	l.receiver.update(func(f *Figures) { f.Unattempted += l.rows })
}

// Reset forgets the rows so far. The caller restores the figures of the two nodes.
func (l *Link) Reset() {
	l.receiver.update(func(*Figures) { l.rows = 0 })
}

// add needs the lock to be held.
func (l *Link) add(rows int64) {
	l.rows += rows
	l.receiver.figures.In += rows
	if l.isErrorData && !l.receiver.role.OnlyErrorData {
		l.receiver.figures.Copied += rows // counted once as rejected, they now join the data again
	}
}

package keyset

import (
	"context"
	"encoding/binary"
	"hash/crc32"

	"stevedore/connectors/record"
	"stevedore/internal/spill/spool"
)

// Log lists the keys of the rows that a load sent, each with its file and line. The zero value is empty.
type Log struct{ spool.Records }

// An entry is a key, a digest of the file's name, and the line, whose bits are inverted if the row was refused.
const logEntrySize = Size + 4 + 8

// Sent adds a row.
func (l *Log) Sent(key Key, origin record.Origin) error { return l.add(key, origin.File, origin.Line) }

// Refused undoes Sent, for a row that the target refused.
func (l *Log) Refused(key Key, origin record.Origin) error {
	return l.add(key, origin.File, ^origin.Line)
}

func (l *Log) add(key Key, file string, line int64) error {
	var entry [logEntrySize]byte
	copy(entry[:], key[:])
	binary.BigEndian.PutUint32(entry[Size:], crc32.ChecksumIEEE([]byte(file)))
	binary.BigEndian.PutUint64(entry[Size+4:], uint64(line))
	return l.Add(entry[:])
}

// Newer finds the rows that are newer than one of a load's rejects.
type Newer struct {
	builder *Builder
	files   map[uint32]Rank // the load's own, by the order in which they were read
	index   *Index
}

// NewNewer returns a Newer that knows no row. The caller must close it.
func NewNewer() *Newer { return &Newer{builder: NewBuilder(), files: map[uint32]Rank{}} }

// A rank is a file's place in the load, and then a line. Later loads rank above all of them.
const (
	lineBits       = 40
	laterLoad Rank = 1 << 63
)

// AddOwn takes the Log of the load itself, or of an earlier replay of its rejects.
func (n *Newer) AddOwn(log spool.Chunks) error {
	return n.addLog(log, func(file uint32) Rank {
		if n.files[file] == 0 {
			n.files[file] = Rank(len(n.files)+1) << lineBits
		}
		return n.files[file]
	})
}

// AddLater takes the Log of a later load.
func (n *Newer) AddLater(log spool.Chunks) error {
	return n.addLog(log, func(uint32) Rank { return laterLoad })
}

// AddKey takes a key that a later load may have written.
func (n *Newer) AddKey(key Key) error { return n.builder.Add(key, laterLoad) }

func (n *Newer) addLog(log spool.Chunks, rankOf func(file uint32) Rank) error {
	return log.Each(logEntrySize, func(entry []byte) error {
		rank := rankOf(binary.BigEndian.Uint32(entry[Size:]))
		line := int64(binary.BigEndian.Uint64(entry[Size+4:]))
		if line < 0 {
			return n.builder.Remove(Key(entry), rank+Rank(^line))
		}
		return n.builder.Add(Key(entry), rank+Rank(line))
	})
}

// Build makes the index that Exists needs. Nothing may be added after it.
func (n *Newer) Build(ctx context.Context) (err error) {
	n.index, err = n.builder.Build(ctx)
	return err
}

// Exists tells whether a newer row has the key of the row from an origin.
// Another row of that very origin counts, such as a part of the same line, since their order is not known.
func (n *Newer) Exists(key Key, origin record.Origin) (bool, error) {
	newest, err := n.index.Newest(key)
	return newest > 0 && newest >= n.files[crc32.ChecksumIEEE([]byte(origin.File))]+Rank(origin.Line), err
}

// Close frees its temporary files.
func (n *Newer) Close() {
	n.builder.Close()
	n.index.Close()
}

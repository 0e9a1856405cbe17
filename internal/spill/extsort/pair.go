package extsort

import "encoding/binary"

// pair is a key and a value behind their two lengths, the same in memory and on disk.
type pair []byte

const headerSize = 8

func appendPair(out, key, value []byte) []byte {
	out = binary.LittleEndian.AppendUint32(out, uint32(len(key)))
	out = binary.LittleEndian.AppendUint32(out, uint32(len(value)))
	return append(append(out, key...), value...)
}

// firstPair returns the pair with which data starts.
func firstPair(data []byte) pair { return data[:pair(data).size()] }

// keyEnd and size need only the header.
func (p pair) keyEnd() int { return headerSize + int(binary.LittleEndian.Uint32(p)) }
func (p pair) size() int   { return p.keyEnd() + int(binary.LittleEndian.Uint32(p[4:])) }

func (p pair) key() []byte   { return p[headerSize:p.keyEnd()] }
func (p pair) value() []byte { return p[p.keyEnd():] }

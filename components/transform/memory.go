package transform

import (
	"github.com/dustin/go-humanize"

	"stevedore/components"
	"stevedore/connectors/errcode"
)

func errMemoryLimit(node components.Node) error {
	budget, _ := node.Memory()
	return errcode.MemoryLimit.Errorf(
		"the rows need more than this node's %s of memory; turn mass_data on, or raise the script's memory_mb",
		humanize.IBytes(uint64(budget)))
}

// explainLimit restates a limit that one of a node's stores reached in terms of the node's whole budget.
func explainLimit(node components.Node, err error) error {
	if errcode.MemoryLimit.Is(err) {
		return errMemoryLimit(node)
	}
	return err
}

// hashTable is a hash table that knows roughly how much memory it takes.
type hashTable struct {
	values map[string][]byte
	size   int
}

// tableOverhead is what a map spends on an entry beyond its bytes, with slots half full.
const tableOverhead = 96

func newHashTable() *hashTable { return &hashTable{values: map[string][]byte{}} }

// put copies the key and the value in.
func (t *hashTable) put(key, value []byte) {
	old, replaced := t.values[string(key)]
	if !replaced {
		t.size += tableOverhead + len(key)
	}
	t.size += len(value) - len(old)
	t.values[string(key)] = append([]byte{}, value...)
}

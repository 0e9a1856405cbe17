package watermark

import (
	"slices"

	"stevedore/internal/spill/spool"
)

// The values of Read table's after_failure.
const (
	Auto      = "auto"
	ReadAgain = "read_again"
	GoOn      = "go_on"
)

// Delivery is a run's load of a file, or of a table that holds only new rows.
// If that run fails and the rows are lost before anything has used them, the next goes back to the mark Before.
type Delivery struct {
	Run    int64 `json:"run"`
	Before Mark  `json:"before"`
	// Consumers are the run's later steps that may use the rows.
	Consumers []Consumer `json:"users,omitempty"`
}

// Consumer is a step that may use a Delivery. It is known by the key of its stage and, if it calls a script,
// by the prefix of the keys of its calls.
type Consumer struct {
	Node  string `json:"node"`
	Stage string `json:"stage"` // empty if the node is disabled
	Calls string `json:"calls,omitempty"`
	// Reads says that it names the table. The others may use the rows by way of a view, a procedure or another table.
	Reads bool `json:"reads,omitempty"`
}

// The fingerprints of Before are stored with the mark's own, and have this flag.
const earlierFlag = 2

// JoinFingerprints joins a mark's fingerprints and those of the mark Before it.
func JoinFingerprints(own, earlier spool.Chunks) spool.Chunks {
	return func(use func([]byte) error) error {
		if err := own(use); err != nil {
			return err
		}
		return rewrite(earlier, func(f *Fingerprint) bool {
			f[positionEnd] |= earlierFlag
			return true
		})(use)
	}
}

// SplitFingerprints returns either half of what JoinFingerprints has joined.
func SplitFingerprints(stored spool.Chunks, earlier bool) spool.Chunks {
	return rewrite(stored, func(f *Fingerprint) bool {
		isEarlier := f[positionEnd]&earlierFlag != 0
		f[positionEnd] &^= earlierFlag
		return isEarlier == earlier
	})
}

// rewrite passes on the fingerprints that edit keeps.
func rewrite(fingerprints spool.Chunks, edit func(*Fingerprint) (keep bool)) spool.Chunks {
	return func(use func([]byte) error) error {
		var edited []byte
		return fingerprints(func(chunk []byte) error {
			edited = edited[:0]
			for stored := range slices.Chunk(chunk, FingerprintSize) {
				f := Fingerprint(stored)
				if edit(&f) {
					edited = append(edited, f[:]...)
				}
			}
			if len(edited) == 0 {
				return nil
			}
			return use(edited)
		})
	}
}

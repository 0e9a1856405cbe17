package file

import (
	"context"
	"io"
	"os"
	"sync"

	"golang.org/x/term"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

// standardStream is the path of standard input and output.
const standardStream = "-"

// inputCopy is standard input, kept for as long as the process lives, since it is read once for its types,
// again for its rows, and again if a stage is retried.
type inputCopy struct {
	done chan struct{}
	tempCopy
	err error
}

var inputCopies sync.Map // by *os.File

func standardInput(ctx context.Context, node components.Node) (*inputFile, error) {
	in := os.Stdin
	if _, begun := inputCopies.Load(in); !begun && node.Designing() {
		return nil, errcode.FileUnreadable.Errorf("standard input is read only when the script runs")
	} else if term.IsTerminal(int(in.Fd())) {
		return nil, errcode.FileUnreadable.Errorf("standard input is a terminal; pipe the data in, or name a file")
	}

	entry, begun := inputCopies.LoadOrStore(in, &inputCopy{done: make(chan struct{})})
	copied := entry.(*inputCopy)
	if !begun {
		go func() { // a read of a silent pipe cannot be cancelled
			defer close(copied.done)
			copied.tempCopy, copied.err = copyToTemp(in)
		}()
	}

	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-copied.done:
	}

	f := newSectionFile("standard input", copied, copied.size)
	return f, f.whole().explain(copied.err)
}

// standardOutput is a store of one object, so that the engine holds the rows back until their stage commits.
// The engine asks nothing else of it.
type standardOutput struct{ connectors.Store }

func (standardOutput) Put(_ context.Context, _ string, contents io.Reader) error {
	if _, err := io.Copy(os.Stdout, contents); err != nil {
		return errcode.FileUnwritable.Errorf("cannot write to standard output: %w", err)
	}
	return nil
}

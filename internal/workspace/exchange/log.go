package exchange

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/klauspost/compress/gzip"

	"stevedore/connectors/errcode"
	"stevedore/internal/base/tempfile"
	"stevedore/internal/engine/remote"
)

// Record is a call's journal at one moment, such as just before a commit.
type Record struct {
	Worker string
	Folder string // the worker's
	// Result is nil while the call goes on.
	Result *remote.Result `json:",omitempty"`
	// IsFinal says that the call has ended by itself, and that every commit's outcome is known.
	IsFinal bool `json:",omitempty"`
}

// Position is one record of one call. A call's first Record is 1.
type Position struct{ Call, Record int }

func (p Position) name(folder string) string { return fmt.Sprintf("%s%d-%d", folder, p.Call, p.Record) }

// positions leaves out the temporary files of those that are being written.
func (b *Batch) positions(ctx context.Context, folder string) (found []Position, err error) {
	names, err := b.names(ctx, folder)
	for _, name := range names {
		var p Position
		if _, err := fmt.Sscanf(name, "%d-%d", &p.Call, &p.Record); err == nil && p.name("") == name {
			found = append(found, p)
		}
	}
	return found, err
}

// These end a worker's try at a call.
var (
	ErrSuperseded = errors.New("another worker has taken over the call")
	ErrClosed     = errors.New("the run has ended, or was cancelled")
)

// AddRecord adds a record with a journal's file of changes. Only one worker can have each position,
// so of two that are at the same call, only one gets as far as the next commit.
func (b *Batch) AddRecord(ctx context.Context, at Position, record Record, changesPath string) error {
	packed, err := tempfile.New("record")
	if err != nil {
		return err
	}
	defer packed.Close()

	if err := pack(packed, record, changesPath); err != nil {
		return err
	}
	if _, err := packed.Seek(0, io.SeekStart); err != nil {
		return err
	}

	err = b.files.Create(ctx, b.folder+at.name("log/"), packed)
	if errcode.FileExists.Is(err) {
		return ErrSuperseded
	}
	if err != nil {
		return err
	}

	isOpen, err := b.IsOpen(ctx)
	if isOpen || err != nil {
		return err
	}
	if hasJob, err := b.has(ctx, "job"); !hasJob && err == nil {
		_ = b.Remove(ctx) // nobody will read the record, and it may hold error data
	}
	return ErrClosed
}

func pack(to io.Writer, record Record, changesPath string) error {
	changes, err := os.Open(changesPath)
	if err != nil {
		return err
	}
	defer changes.Close()

	packer, _ := gzip.NewWriterLevel(to, gzip.BestSpeed) // the level is valid
	if err := json.NewEncoder(packer).Encode(record); err != nil {
		return err
	}
	_, err = io.Copy(packer, changes)
	return cmp.Or(err, packer.Close())
}

// ReadRecord returns a record, and puts its changes in a file.
func (b *Batch) ReadRecord(ctx context.Context, at Position, changesPath string) (record Record, err error) {
	err = b.read(ctx, at.name("log/"), func(packed io.Reader) error {
		unpacked, err := gzip.NewReader(packed)
		if err != nil {
			return err
		}

		contents := bufio.NewReader(unpacked)
		line, err := contents.ReadBytes('\n')
		if err != nil {
			return err
		}
		if err := json.Unmarshal(line, &record); err != nil {
			return err
		}
		return writeFile(changesPath, contents)
	})
	return record, err
}

// LastRecord returns the position of a call's last record, which is 0 if it has none.
func (b *Batch) LastRecord(ctx context.Context, call int) (Position, error) {
	for last := (Position{Call: call}); ; last.Record++ {
		hasNext, err := b.has(ctx, Position{Call: call, Record: last.Record + 1}.name("log/"))
		if !hasNext {
			return last, err
		}
	}
}

// LastRecords returns that of each call that has any, in the order of the calls.
func (b *Batch) LastRecords(ctx context.Context) ([]Position, error) {
	all, err := b.positions(ctx, "log/")
	slices.SortFunc(all, func(x, y Position) int { return cmp.Or(cmp.Compare(x.Call, y.Call), cmp.Compare(y.Record, x.Record)) })
	return slices.CompactFunc(all, func(x, y Position) bool { return x.Call == y.Call }), err
}

// Announce tells the run of a final record, so that it need not list them all.
func (b *Batch) Announce(ctx context.Context, at Position) error {
	return b.put(ctx, at.name("done/"), nil)
}

// Announced returns the records that the run has been told of, and has not dismissed.
func (b *Batch) Announced(ctx context.Context) ([]Position, error) { return b.positions(ctx, "done/") }

// Dismiss takes an announcement away.
func (b *Batch) Dismiss(ctx context.Context, at Position) error {
	return b.files.Delete(ctx, []string{b.folder + at.name("done/")})
}

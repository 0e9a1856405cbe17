// Package exchange is the files through which a run and its workers pass everything but the numbers of the calls.
//
// Each batch has a folder in a store that both sides can reach:
//
//	job, seed      what all its calls share
//	calls/K        a hundred calls
//	earlier/N      the stages of call N that an earlier attempt at the run has committed
//	open           is there for as long as its calls may commit
//	log/N-S        the records of call N, in order
//	done/N-S       says that this record is the call's last
//	claims/DIGEST  the call that has some work which no two may share
package exchange

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine/connect"
	"stevedore/internal/engine/paths"
	"stevedore/internal/stores/localstore"
	"stevedore/internal/workspace/projectview"
)

// Store is where the batches of one queue are.
type Store struct {
	files store
	root  string
}

type store interface {
	connectors.Store
	connectors.Creator
}

// Connect opens a queue, and the store that it names. A relative path starts from dir. The caller must close both.
func Connect(ctx context.Context, host connect.Host, connection, dir string) (connectors.WorkQueue, *Store, error) {
	opener := connect.NewOpener(host, connect.Options{})
	if kind, err := host.ConnectionKind(connection); err == nil && !host.Driver(kind).Offers(connectors.SharesWork) {
		return nil, nil, errcode.InvalidProperty.Errorf("the connection %s is to %s, and workers need one to Temporal",
			connection, host.Driver(kind).Title)
	}

	service, err := opener.OpenService(ctx, connection)
	if err != nil {
		return nil, nil, err
	}

	queue := service.(connectors.WorkQueue)
	files, err := openStore(ctx, opener, queue, dir)
	if err != nil {
		_ = queue.Close() // it has sent nothing
		return nil, nil, err
	}
	return queue, files, nil
}

func openStore(ctx context.Context, opener *connect.Opener, queue connectors.WorkQueue, dir string) (*Store, error) {
	path, connection := queue.Store()
	if !paths.InStore(path) {
		return &Store{files: localstore.Store{}, root: filepath.ToSlash(projectview.Absolute(paths.Join(dir, path)))}, nil
	}

	opened, err := opener.OpenStore(ctx, connection, path)
	if err != nil {
		return nil, fmt.Errorf("the workers' store %s: %w", path, err)
	}

	files, canCreate := opened.(store)
	if !canCreate {
		connect.CloseStore(opened)
		return nil, errcode.NotForWorkers.Errorf("the store %s cannot create a file on condition that there is none; use another", path)
	}
	return &Store{files: files, root: strings.TrimSuffix(path, "/")}, nil
}

// Close closes it.
func (s *Store) Close() { connect.CloseStore(s.files) }

// String returns its path.
func (s *Store) String() string { return s.root }

// Batch is the folder of one batch.
type Batch struct {
	files  store
	folder string // ends in a slash
}

var batchID = regexp.MustCompile(`^[\w-]+$`)

// Batch finds no file yet.
func (s *Store) Batch(id string) (*Batch, error) {
	if !batchID.MatchString(id) {
		return nil, errcode.WorkersFailed.Errorf("%q is not the name of a batch", id)
	}
	return &Batch{files: s.files, folder: s.root + "/" + id + "/"}, nil
}

func (b *Batch) has(ctx context.Context, name string) (bool, error) {
	_, err := b.files.Stat(ctx, b.folder+name)
	if errcode.FileNotFound.Is(err) {
		return false, nil
	}
	return err == nil, err
}

// read passes a file's contents to use. A missing one is errcode.FileNotFound.
func (b *Batch) read(ctx context.Context, name string, use func(io.Reader) error) error {
	object, err := b.files.Stat(ctx, b.folder+name)
	if err != nil {
		return err
	}
	contents, err := b.files.Open(ctx, object, 0)
	if err != nil {
		return err
	}
	defer contents.Close()
	return use(contents)
}

func (b *Batch) put(ctx context.Context, name string, contents []byte) error {
	return b.files.Put(ctx, b.folder+name, bytes.NewReader(contents))
}

func (b *Batch) upload(ctx context.Context, name, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return b.files.Put(ctx, b.folder+name, file)
}

func (b *Batch) download(ctx context.Context, name, path string) error {
	return b.read(ctx, name, func(contents io.Reader) error { return writeFile(path, contents) })
}

// writeFile makes a temporary file, which need not survive a crash.
func writeFile(path string, contents io.Reader) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, contents)
	return cmp.Or(err, file.Close())
}

// names returns those of the files in one of the batch's folders.
func (b *Batch) names(ctx context.Context, folder string) (names []string, err error) {
	for object, err := range b.files.Scan(ctx, b.folder+folder, false) {
		if errcode.FileNotFound.Is(err) {
			break
		}
		if err != nil {
			return nil, err
		}
		names = append(names, strings.TrimPrefix(object.Path, b.folder+folder))
	}
	return names, nil
}

// Open lets the batch's calls commit.
func (b *Batch) Open(ctx context.Context) error { return b.put(ctx, "open", nil) }

// Close keeps them from starting another commit. Each looks after it has added the commit's record,
// so the records that are there from now on tell of every commit that there can be.
func (b *Batch) Close(ctx context.Context) error {
	return b.files.Delete(ctx, []string{b.folder + "open"})
}

// IsOpen tells which it is.
func (b *Batch) IsOpen(ctx context.Context) (bool, error) { return b.has(ctx, "open") }

// Remove deletes the files of a batch that is closed.
func (b *Batch) Remove(ctx context.Context) error {
	if _, isLocal := b.files.(localstore.Store); isLocal {
		return os.RemoveAll(b.folder)
	}

	var all []string
	for object, err := range b.files.Scan(ctx, b.folder, true) {
		if err != nil && !errcode.FileNotFound.Is(err) {
			return err
		}
		if err == nil {
			all = append(all, object.Path)
		}
	}
	return b.files.Delete(ctx, all)
}

// Claim gives some work to the first call that asks, and tells whether it is this one's.
func (b *Batch) Claim(ctx context.Context, work, call string) (isOwn bool, err error) {
	name := "claims/" + work
	err = b.files.Create(ctx, b.folder+name, strings.NewReader(call))
	if !errcode.FileExists.Is(err) {
		return err == nil, err
	}

	err = b.read(ctx, name, func(contents io.Reader) error {
		owner, err := io.ReadAll(contents)
		isOwn = string(owner) == call
		return err
	})
	return isOwn, err
}

package engine

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/connect"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/paths"
	"stevedore/internal/incremental/watermark"
)

// nodeFiles gives a step its files and stores, and keeps their paths apart from the run's others.
type nodeFiles struct {
	node *node

	mu              sync.Mutex
	storeConnection string // that of the store which it opened last
}

func (f *nodeFiles) run() *runContext { return f.node.execution.run }

// absolute ends a worker's call if the path is outside its folder, and then gives one that cannot be opened.
func (f *nodeFiles) absolute(path string) string {
	if err := f.checkAllowed(path); err != nil && f.run().worker != nil {
		f.run().worker.abort(f.node.ref.WrapError(err))
		return filepath.Join(os.DevNull, "refused")
	}
	return paths.Join(f.node.execution.dir, path)
}

func (f *nodeFiles) checkAllowed(path string) error {
	return f.run().engine.Limits.checkPath(f.node.execution.dir, path)
}

// Path finds a file that an earlier stage wrote even while its transaction is still open.
func (f *nodeFiles) Path(path string) string {
	path = f.absolute(path)
	written := f.run().paths.AsWritten(path)
	if current := f.node.tx.CurrentPath(written); current != written {
		return current
	}
	return path
}

func (f *nodeFiles) RecordFile(file components.InputFile) {
	n := f.node
	for i, line := range file.LeftOutLines {
		file.LeftOutLines[i].Text = n.info.Redact(line.Text)
	}
	n.execution.counts.AddFiles(file)
	if n.Is(components.Source) {
		n.counts.AddInputs(watermark.Digest(paths.Join(n.execution.dir, file.Name)), watermark.Digest(file.SHA256))
	}
}

func (f *nodeFiles) CreateFile(path string) (io.Writer, error) {
	if err := f.reserveUndeclared(f.outputPath(path)); err != nil {
		return nil, err
	}
	return f.node.tx.CreateFile(f.node.participant, f.announce(f.absolute(path)))
}

func (f *nodeFiles) OpenStore(ctx context.Context, connection, path string) (connectors.Store, error) {
	if err := f.run().engine.Limits.checkStore(f.run().engine.Host, connection, path); err != nil {
		return nil, err
	}

	store, err := f.run().pool.OpenStore(ctx, connection, path)
	if err != nil {
		return nil, err
	}
	f.node.tx.OnEnd(func() { connect.CloseStore(store) })

	f.mu.Lock()
	defer f.mu.Unlock()
	f.storeConnection = connection
	return store, nil
}

func (f *nodeFiles) CreateObject(store connectors.Store, path string) (io.Writer, error) {
	path = f.announce(path)
	if err := f.reserveUndeclared(path); err != nil {
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.node.tx.CreateObject(f.node.participant, store, f.storeConnection, path)
}

// outputPath gives a replay's output another name, since the path itself holds the first run's rows.
func (f *nodeFiles) outputPath(path string) string {
	if !f.node.info.Replaying() {
		return path
	}
	folder, name := filepath.Split(path)
	stem, ending, _ := strings.Cut(name, ".")
	return strings.TrimSuffix(fmt.Sprintf("%s%s-replay-%d.%s", folder, stem, f.run().options.ID, ending), ".")
}

// announce is outputPath, and logs where the rows go if that is another path.
func (f *nodeFiles) announce(path string) string {
	output := f.outputPath(path)
	if output != path {
		f.node.log(slog.LevelInfo, "the replayed rows go to "+output)
	}
	return output
}

// reserveAll reserves the paths that the step has declared.
func (f *nodeFiles) reserveAll(declared []builtinapi.PathUse) error {
	for _, use := range declared {
		if use.Writes && namesFile(use) {
			use.Path = f.outputPath(use.Path)
		}
		if err := f.reserve(use); err != nil {
			return &components.PropertyError{Property: use.Property, Err: err}
		}
	}
	return nil
}

// reserveUndeclared is for an output that is about to be created, by a step that may not have declared its paths.
func (f *nodeFiles) reserveUndeclared(path string) error {
	if _, declares := f.node.step.(builtinapi.PathUser); declares {
		return nil
	}
	return f.reserve(builtinapi.PathUse{Path: path, Writes: true})
}

func (f *nodeFiles) reserve(declared builtinapi.PathUse) error {
	if !namesFile(declared) || !f.run().mode.streams {
		return nil
	}
	if err := f.checkAllowed(declared.Path); err != nil {
		return err
	}

	use := f.newUse(declared)
	if err := f.claimOutput(use); err != nil {
		return err
	}
	return f.run().paths.Add(use)
}

func namesFile(declared builtinapi.PathUse) bool {
	return declared.Path != "" && declared.Path != paths.StandardStream
}

func (f *nodeFiles) savedPath(declared builtinapi.PathUse) history.Path {
	n, e := f.node, f.run().engine
	saved := history.Path{
		User:      n.ref.Path(),
		Name:      declared.Path,
		Dir:       paths.Relative(e.Dir, n.execution.dir),
		Writes:    declared.Writes,
		ErrorData: declared.ErrorData || n.counts.Figures().OnlyErrorData,
		Sheet:     declared.Sheet,
	}
	if !paths.InStore(declared.Path) {
		return saved
	}

	connection, _ := connect.StoreConnection(e.Host, declared.Connection, declared.Path) // whoever opens it reports an error
	if connection != "" {
		scheme, _, _ := strings.Cut(declared.Path, ":")
		driver := e.Host.Driver(scheme)
		saved.Store = e.Host.Store(connection)
		saved.OnServer = driver != nil && driver.DefaultPort != 0
	}
	return saved
}

func (f *nodeFiles) newPlace(declared builtinapi.PathUse) *paths.Use {
	return paths.NewPlace(f.savedPath(declared), f.node.execution.dir)
}

func (f *nodeFiles) newUse(declared builtinapi.PathUse) *paths.Use {
	n := f.node
	use := paths.NewUse(f.savedPath(declared), n.execution.dir)
	use.Property = declared.Property
	if use.Writes { // an input needs none, and a loop would keep the counts of every call
		use.Owner = n.counts
	}
	use.Stage = n.ref.Prefix + n.stageKey()
	use.Script = n.execution.keyPrefix
	use.Transaction = n.tx.ID
	return use
}

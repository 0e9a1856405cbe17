package scheduler

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/base/wildcard"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine"
	"stevedore/internal/engine/connect"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/expr/template"
	"stevedore/internal/stores/filelist"
	"stevedore/internal/stores/localstore"
	"stevedore/internal/stores/readiness"
	"stevedore/internal/workspace/connections"
	"stevedore/internal/workspace/projectview"
	"stevedore/internal/workspace/receipt"
	"stevedore/internal/workspace/schedule"
	"stevedore/projectstore"
)

// storeTimeout keeps a store that never answers from holding up its schedule for good.
const storeTimeout = 5 * time.Minute

// inbox is where a schedule's files arrive. Whoever opens one must close it.
type inbox struct {
	store connectors.Store
	path  string // absolute, or a URL
	rules readiness.Rules
	// projectPath starts the names of the project's own files, which are never data.
	projectPath string
}

func (m Manager) openInbox(ctx context.Context, s schedule.Schedule) (*inbox, error) {
	setup, err := m.setupOf(s)
	if err != nil {
		return nil, err
	}
	e, err := m.workspace.Engine(setup)
	if err != nil {
		return nil, err
	}

	in := &inbox{store: localstore.Store{}, rules: readiness.Rules{Marker: s.Marker}, projectPath: filepath.ToSlash(m.project.Path())}
	in.path, err = pathOfFiles(e, s)
	if err == nil && filelist.InStore(in.path) {
		in.store, err = connect.NewOpener(e.Host, connect.Options{Access: connect.ReadOnly}).OpenStore(ctx, s.Connection, in.path)
	}
	return in, err
}

func (in *inbox) close() { connect.CloseStore(in.store) }

// pathOfFiles fills in the variables, and starts a relative path from the project's folder.
func pathOfFiles(e *engine.Engine, s schedule.Schedule) (string, error) {
	written, err := template.Expand(s.Files, func(name string) (record.Value, error) {
		if text, isGiven := e.Variables[name]; isGiven {
			return record.TextValue(text), nil
		}
		if strings.HasPrefix(name, resolve.EnvPrefix) {
			return connections.EnvLookup(e.Secrets)(name)
		}
		return record.Value{}, errcode.InvalidVariable.Errorf("neither the schedule nor its environment gives ${%s} a value", name)
	})
	if err != nil || filelist.InStore(written) {
		return written, err
	}

	absolute := filepath.ToSlash(projectview.Absolute(projectview.Folder(e.Dir).Expand(written)))
	if strings.HasSuffix(written, "/") {
		absolute = strings.TrimSuffix(absolute, "/") + "/"
	}
	return absolute, nil
}

// root is the folder that all the files are in or below.
func (in *inbox) root() string {
	pattern, _ := filelist.Pattern(in.path)
	return wildcard.Parse(pattern).Root
}

// each passes on the data files, and leaves out what Read file would.
func (in *inbox) each(ctx context.Context, use func(connectors.Object) error) error {
	pattern, isPattern := filelist.Pattern(in.path)
	isFolder := pattern != in.path
	err := filelist.Each(ctx, in.store, in.path, func(file connectors.Object) error {
		isSidecar := isFolder && wildcard.IsSidecar(path.Base(file.Path))
		if isSidecar || in.rules.IsMarker(file.Path) || strings.HasPrefix(file.Path, in.projectPath) {
			return nil
		}
		return use(file)
	})
	if !isPattern && errcode.FileNotFound.Is(err) {
		return nil
	}
	return err
}

// shortenPath gives the form in which a file is recorded, which still holds when the project's folder is moved.
func (m Manager) shortenPath(path string) string {
	if filelist.InStore(path) {
		return path
	}
	return filepath.ToSlash(m.workspace.View().Folder().Shorten(path))
}

func (m Manager) expandPath(recorded string) string {
	if filelist.InStore(recorded) {
		return recorded
	}
	return filepath.ToSlash(m.workspace.View().Folder().Expand(recorded))
}

// keyOf tells one delivery of a file from another. It has the time too, since a store gives equal contents the same version.
func (m Manager) keyOf(file connectors.Object) string {
	return fmt.Sprintf("%s%d %q", versionKeyOf(file), file.Modified.Unix(), m.shortenPath(file.Path))
}

// versionKeyOf is the start of the key.
func versionKeyOf(file connectors.Object) string {
	return fmt.Sprintf("file %q ", builtinapi.StoredFile("", file).Version)
}

var (
	errFileGone      = errors.New("the file was removed or replaced before its turn")
	errFileLoaded    = errors.New("this version of the file was loaded when the run of the one before was resumed")
	errAmbiguousName = errors.New("the file's name has * or ?, and so would stand for other files of the store too; rename it")
)

// checkFile makes sure that the path of an occurrence leads to the version that was found complete, and to nothing else.
func (m Manager) checkFile(ctx context.Context, l Launch) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()

	path := m.expandPath(l.Occurrence.File)
	l.Schedule.Files = template.Escape(path) // the schedule may have been given other files since
	in, err := m.openInbox(ctx, l.Schedule)
	if err != nil {
		return err
	}
	defer in.close()

	file, err := in.store.Stat(ctx, path)
	switch {
	case errcode.FileNotFound.Is(err):
		return errFileGone
	case err != nil:
		return err
	case !strings.HasPrefix(l.Occurrence.Key, versionKeyOf(file)):
		return errFileGone
	}

	if err := m.checkNotLoaded(ctx, l.Occurrence, in.store, file); err != nil {
		return err
	}
	if !filelist.InStore(path) || !wildcard.Has(path) { // on this machine, a file of that very name wins over the wildcard
		return nil
	}

	return filelist.Each(ctx, in.store, path, func(match connectors.Object) error {
		if match.Path != path {
			return errAmbiguousName
		}
		return nil
	})
}

// checkNotLoaded keeps a file that was corrected in its place from being loaded both by Resume and as a new file.
func (m Manager) checkNotLoaded(ctx context.Context, o projectstore.Occurrence, store connectors.Store, file connectors.Object) error {
	earlier, err := m.project.Occurrences.EarlierOfFile(o)
	if earlier == nil || earlier.Run == 0 || o.Backfill {
		return err
	}

	loaded, err := m.filesLoadedIfResumed(earlier.Run)
	if loaded == nil {
		return err
	}

	sum, err := filelist.SHA256(ctx, store, file)
	isSame := func(read components.InputFile) bool { return read.SHA256 == hex.EncodeToString(sum) }
	if err == nil && slices.ContainsFunc(loaded, isSame) {
		return errFileLoaded
	}
	return err
}

// filesLoadedIfResumed returns none for a run that has had one attempt, has committed nothing, or has been pruned.
func (m Manager) filesLoadedIfResumed(id int64) ([]components.InputFile, error) {
	summary, err := m.project.Runs.Summary(id)
	if errcode.RunNotFound.Is(err) {
		return nil, nil
	}
	if err != nil || summary.Attempt == 1 {
		return nil, err
	}

	run, err := m.project.Runs.Get(id)
	report, _ := receipt.ReportOf(run) // a damaged one names no files
	if report.Loaded == 0 && report.Status != runreport.Succeeded {
		return nil, err
	}
	return report.Files, err
}

package file

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/wildcard"
	"stevedore/internal/formats"
	"stevedore/internal/spill/download"
	"stevedore/internal/stores/readiness"
)

// pathKind is what a path stands for.
type pathKind uint8

const (
	oneFile pathKind = iota
	wholeFolder
	wildcardMatches
)

// lister lists the data files of one path, as often as it is asked.
type lister struct {
	node    components.Node
	options *readOptions
	path    string
	kind    pathKind
	root    string          // the folder that its files are in or below; it is empty, or ends in a slash
	store   *download.Cache // nil on this machine

	// The result of the latest listing.
	files []*inputFile
	notes []string
}

func newLocalLister(node components.Node, options *readOptions, typed string) *lister {
	l := &lister{node: node, options: options, path: typed}
	slashed := filepath.ToSlash(typed)
	info, err := os.Stat(node.Path(typed))
	switch {
	case err == nil && info.IsDir():
		l.kind = wholeFolder
		l.root = cleanFolder(slashed)
	case err == nil, !wildcard.Has(typed):
		l.root, _ = path.Split(slashed)
	default:
		l.kind = wildcardMatches
		l.root = cleanFolder(wildcard.Parse(slashed).Root)
	}
	return l
}

func cleanFolder(folder string) string {
	folder = path.Clean(folder)
	if folder == "." {
		return ""
	}
	return strings.TrimSuffix(folder, "/") + "/"
}

func newStoreLister(node components.Node, options *readOptions, typed string, store *download.Cache) *lister {
	l := &lister{node: node, options: options, path: typed, root: wildcard.Parse(typed).Root, store: store}
	switch {
	case strings.HasSuffix(typed, "/"):
		l.kind = wholeFolder
	case wildcard.Has(typed):
		l.kind = wildcardMatches
	}
	return l
}

func (l *lister) folder() readiness.Folder {
	folder := readiness.Folder{Root: l.root, List: l.list}
	if l.store != nil {
		folder.Store = l.store
	}
	return folder
}

func (l *lister) list(ctx context.Context) (listed []readiness.File, err error) {
	l.files = nil
	l.notes = nil
	switch {
	case l.kind == oneFile:
		err = l.addNamed(ctx)
	case l.store != nil:
		err = l.addObjects(ctx)
	default:
		err = l.addLocalFiles(ctx)
	}

	for _, file := range l.files {
		listed = append(listed, readiness.File{Path: filepath.ToSlash(file.name), Modified: file.modified})
	}
	return listed, err
}

func (l *lister) addNamed(ctx context.Context) error {
	file, err := l.findNamed(ctx)
	if err == nil {
		l.files = append(l.files, file)
	}
	if errcode.FileNotFound.Is(err) && l.options.WhenNoFiles == skipStage {
		return nil
	}
	return err
}

func (l *lister) findNamed(ctx context.Context) (*inputFile, error) {
	if l.store == nil {
		return newLocalFile(l.node, l.path)
	}
	object, err := l.store.Stat(ctx, l.path)
	return newStoredFile(ctx, l.store, object), err
}

func (l *lister) addObjects(ctx context.Context) error {
	pattern := l.path
	if l.kind == wholeFolder {
		pattern += "**"
	}

	for match, err := range download.Matches(ctx, l.store, "", pattern) {
		if err != nil {
			return err
		}

		isData, err := l.isData(match.Path, strings.Count(match.Path, "/") > strings.Count(l.path, "/"))
		if err != nil {
			return err
		}
		if isData {
			file := newStoredFile(ctx, l.store, match.Object)
			file.partitions = match.Partitions
			l.files = append(l.files, file)
		}
	}
	return nil
}

func (l *lister) addLocalFiles(ctx context.Context) error {
	pattern, folder := wildcard.Parse("**"), l.path
	if l.kind == wildcardMatches {
		pattern = wildcard.Parse(filepath.ToSlash(l.path))
		folder = pattern.Root
	}

	matches, err := pattern.Find(ctx, l.node.Path(folder))
	if err != nil {
		return errcode.FileUnreadable.Errorf("cannot list the files of %s: %w", l.path, err)
	}

	for _, match := range matches {
		if err := ctx.Err(); err != nil {
			return err
		}

		name := filepath.Join(folder, match.Path)
		isData, err := l.isData(name, strings.Contains(match.Path, "/"))
		if err != nil {
			return err
		}
		if !isData {
			continue
		}

		file, err := newLocalFile(l.node, name)
		if err != nil {
			return err
		}
		file.partitions = match.Partitions
		l.files = append(l.files, file)
	}
	return nil
}

// isData stops at a file of a folder that may be data and would be left out. In a store, a key needs no ending.
func (l *lister) isData(name string, inSubfolder bool) (bool, error) {
	slashed := filepath.ToSlash(name)
	switch {
	case l.options.IsMarker(slashed):
		return false, nil
	case readiness.IsTemporary(l.path, slashed):
		l.notes = append(l.notes, readiness.TemporaryNote(name))
		return false, nil
	case l.kind != wholeFolder:
		return true, nil
	case wildcard.IsSidecar(path.Base(slashed)):
		l.notes = append(l.notes, sidecarNote(name))
		return false, nil
	case inSubfolder && l.store != nil:
		return false, errSubfolder(l.path, name)
	case inSubfolder:
		return false, errSubfolder(l.root, name)
	case l.store == nil && !l.options.hasFormatFor(name) && formats.NamingOf(name).Compression != formats.Zip:
		return false, errcode.FileLayout.Errorf(
			"%s may be data, but its ending names no format; set format to read it too, or name the files with a wildcard, such as %s",
			name, filepath.Join(l.path, "*.csv"))
	}
	return true, nil
}

func sidecarNote(name string) string {
	return name + " is left out, since its name is not that of data"
}

// errSubfolder takes a folder that ends in a slash.
func errSubfolder(folder, file string) error {
	stop := errcode.FileLayout.Errorf(
		"the folder has subfolders with files, such as %s; write %s** to read those too, or %[2]s* to leave them out", file, folder)
	return errcode.WithAnswers(stop,
		errcode.PropertyAnswer("Read the subfolders too", "path", folder+"**"),
		errcode.PropertyAnswer("Leave the subfolders out", "path", folder+"*"))
}

// checkMayBeEmpty is for a path that has no file. A missing folder is more likely a missing mount than an empty night.
func (l *lister) checkMayBeEmpty(ctx context.Context) error {
	switch {
	case l.options.WhenNoFiles == skipStage:
		return l.checkRootExists(ctx)
	case l.store != nil:
		return errcode.FileNotFound.Errorf("no object matches %s; check the path", l.path)
	case l.kind == wholeFolder:
		return errcode.FileNotFound.Errorf("the folder %s has no file to read; check the path, or set format", l.node.Path(l.path))
	}
	return errcode.FileNotFound.Errorf("no file matches %s; check the path", l.node.Path(l.path))
}

func (l *lister) checkRootExists(ctx context.Context) error {
	if l.store == nil {
		folder := l.node.Path(l.root)
		if info, err := os.Stat(folder); err != nil || !info.IsDir() {
			return errcode.FileNotFound.Errorf("the folder %s does not exist; check the path", folder)
		}
		return nil
	}

	if l.kind == oneFile { // the others have been scanned
		for _, err := range l.store.Scan(ctx, l.path, false) {
			return err
		}
	}
	return nil
}

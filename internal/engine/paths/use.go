// Package paths keeps a run's outputs apart from its inputs, and from one another.
// Validation applies its rules to the paths that it can work out, and a run to each path as its stage starts.
package paths

import (
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"stevedore/internal/base/fileid"
	"stevedore/internal/base/wildcard"
	"stevedore/internal/engine/account"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/runreport"
)

// RejectsFlag is the User of the file that --rejects names.
const RejectsFlag = "--rejects"

// StandardStream is the path of standard input and output, which are no files.
const StandardStream = "-"

// InStore tells whether a path is a URL.
func InStore(path string) bool { return strings.Contains(path, "://") }

// Join returns a path that starts from dir, unless it is absolute.
func Join(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Relative returns the way from one folder to another.
func Relative(from, to string) string {
	from, _ = filepath.Abs(from) // each fails only without a working directory
	to, _ = filepath.Abs(to)
	way, _ := filepath.Rel(from, to)
	return way
}

// Use is a file that a run writes, or a file, folder or wildcard that it reads.
type Use struct {
	history.Path
	File fileid.ID

	// These are left empty for what no stage of this attempt uses.
	Property    string
	Owner       *account.Node
	Stage       string // any text that tells it from the run's other stages
	Script      string // the prefix of the stage keys of the script that uses it
	Transaction int64
	Conditions  plan.Conditions // in validation only
	// SheetIsUnknown says, in validation, that only the run can name the Sheet.
	SheetIsUnknown bool

	dir string // where Name starts
	// includes is nil unless it is an input that could find other files than the one that it names.
	includes func(path string) bool
}

// NewUse looks at a path, which starts from dir if it is relative.
func NewUse(saved history.Path, dir string) *Use {
	use := &Use{Path: saved, dir: dir}
	if InStore(saved.Name) {
		use.File = fileid.ID{Path: saved.Store + " " + objectKey(saved)}
		if !saved.Writes {
			use.includes = objectsOf(use.File.Path)
		}
		return use
	}

	use.File = fileid.Of(Join(dir, saved.Name))
	if !saved.Writes {
		use.includes = filesOf(dir, saved.Name)
	}

	return use
}

// RestoreUse is NewUse for a path of a checkpoint, in a run whose folder is runDir.
func RestoreUse(saved history.Path, runDir string) *Use {
	return NewUse(saved, filepath.Join(runDir, saved.Dir))
}

// NewFileUse is NewUse for a path that names one local file, from the working directory.
func NewFileUse(saved history.Path) *Use {
	return &Use{Path: saved, File: fileid.Of(saved.Name)}
}

// NewPlace is NewUse for one file, whatever its name is like.
func NewPlace(saved history.Path, dir string) *Use {
	saved.Writes = true // which takes it for no wildcard or folder
	return NewUse(saved, dir)
}

// Detached returns the use without what ties it to a stage.
func (u *Use) Detached() *Use {
	return &Use{Path: history.Path{User: u.User, Name: u.Name}, File: u.File, includes: u.includes}
}

// Covers tells whether an input could find a file.
func (u *Use) Covers(file *Use) bool {
	return u.covers(file.File.Path) || u.CoversByAnotherName(file)
}

func (u *Use) covers(file string) bool {
	return u.File.Path == file || u.includes != nil && u.includes(file)
}

// homeKey is what the objectKey of a path in the user's own folder starts with.
const homeKey = "/~/"

// CoversByAnotherName is for two paths on one server, only one of which starts from the user's own folder.
// Nobody knows here where that folder is, so it is taken to be wherever the two would then meet.
func (u *Use) CoversByAnotherName(file *Use) bool {
	store, pattern, _ := strings.Cut(u.File.Path, " ")
	name, isSameStore := strings.CutPrefix(file.File.Path, store+" ")
	if !u.OnServer || !isSameStore || strings.HasPrefix(pattern, homeKey) == strings.HasPrefix(name, homeKey) {
		return false
	}

	inHome, isInHome := strings.CutPrefix(name, homeKey)
	absolute := name
	if isInHome {
		absolute = pattern
	}

	for at := range len(absolute) {
		if absolute[at] != '/' {
			continue
		}
		other := homeKey + absolute[at+1:]
		if isInHome {
			other = absolute[:at+1] + inHome
		}
		if u.covers(store + " " + other) {
			return true
		}
	}
	return false
}

// objectKey gives the spellings of one path on a server the same form.
func objectKey(saved history.Path) string {
	if !saved.OnServer {
		return saved.Name
	}

	_, rest, _ := strings.Cut(saved.Name, "://")
	_, inServer, _ := strings.Cut(rest, "/")
	key := path.Clean("/" + inServer)
	if strings.HasSuffix(saved.Name, "/") {
		key = strings.TrimSuffix(key, "/") + "/"
	}
	return key
}

// IsLocalOutput tells whether it writes a file on this machine.
func (u *Use) IsLocalOutput() bool { return u.Writes && !InStore(u.Name) }

// sharesWorkbook tells whether two outputs to one file are different sheets of it.
// A hard link does not count, since writing one of its names parts it from the other.
func (u *Use) sharesWorkbook(other *Use) bool {
	if u.Sheet == "" || other.Sheet == "" || u.File.Path != other.File.Path {
		return false
	}
	return u.SheetIsUnknown || other.SheetIsUnknown || !strings.EqualFold(u.Sheet, other.Sheet)
}

// wasRolledBack tells an output that never took its path's place, so that another may.
func (u *Use) wasRolledBack() bool {
	if !u.Writes || u.Owner == nil {
		return false
	}
	status := u.Owner.Figures().Status
	return status != runreport.Running && status != runreport.Succeeded
}

func objectsOf(pattern string) func(string) bool {
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	if !wildcard.Has(pattern) {
		return nil
	}
	parsed := wildcard.Parse(pattern)
	return func(object string) bool {
		below, isBelow := strings.CutPrefix(object, parsed.Root)
		_, matches := parsed.Match(below)
		return isBelow && matches
	}
}

// filesOf lists folders only once there is an output to ask about.
func filesOf(dir, name string) func(string) bool {
	info, err := os.Stat(Join(dir, name))
	if err == nil && !info.IsDir() {
		return nil
	}

	if err != nil && wildcard.Has(name) {
		pattern := wildcard.Parse(filepath.ToSlash(name))
		reach := sync.OnceValue(func() wildcard.Coverage { return pattern.Coverage(Join(dir, pattern.Root)) })
		return func(file string) bool { return reach().Includes(file) }
	}

	// What is missing may yet become a folder.
	reach := sync.OnceValue(func() wildcard.Coverage { return wildcard.Parse("**").Coverage(Join(dir, name)) })
	return func(file string) bool { return !wildcard.IsSidecar(path.Base(file)) && reach().Includes(file) }
}

// userName is the User for a message. One that is no node, such as "the run" or a flag, is named as it is.
func (u *Use) userName() string {
	if u.User == RejectsFlag || strings.Contains(u.User, " ") {
		return u.User
	}
	return runreport.NodeName(u.User)
}

package kit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fyne.io/fyne/v2"
	"github.com/dustin/go-humanize"

	"stevedore/app/internal/background"
	"stevedore/canvas/draw"
)

// FileChoice describes a file to ask for.
type FileChoice struct {
	Title, Verb  string
	Folder, Name string // where to start
	Extension    string // if set, only such files are listed, and a new file gets it
	New          bool   // the file need not exist
	// Replaces says that choosing an existing file destroys it, so the user is asked first.
	Replaces bool
	// TakesFolder says that the folder itself may be chosen. Its path then ends in a slash.
	TakesFolder bool
	// OnlyFolder asks for a folder: the one that is typed or picked, or else the one that is shown.
	OnlyFolder bool
	Chosen     func(path string)

	// Stores are offered beside this computer. Store, if set, is the one to start in, at StoreFolder.
	Stores             []Store
	Store, StoreFolder string
	// ChosenIn takes the place of Chosen, and is also given the store's name, which is empty for this computer.
	ChosenIn func(store, path string)
}

// fileChooser takes the place of Fyne's, which reads folders on the UI thread,
// takes no typed path, and empties a file as soon as it is chosen for saving.
type fileChooser struct {
	FileChoice
	dialog      *Dialog
	folderLabel *Text
	name        *Entry
	list        *Grid
	problem     *Text
	newFolder   *Button
	files       []listedFile
	job         background.Job
}

type listedFile struct {
	name  string
	cells []Cell
}

// ChooseFile asks for a path. It never creates or changes a file. For a new file, it can make a folder.
func ChooseFile(window fyne.Canvas, choice FileChoice) {
	c := &fileChooser{FileChoice: choice, folderLabel: NewLabel("", draw.Code), list: NewGrid(), problem: NewProblemNote()}
	c.name = NewEntry(choice.Name, "A file's name, or a whole path", nil)
	c.list.OnSelect = func(row int) { c.name.Set(c.files[row].name) }
	c.list.OnOpen = func(row int) { c.choose(c.files[row].name) }
	up := NewButton("Up", "up", Secondary, func() { c.choose("..") })
	home := NewButton("Home", "folder", Secondary, func() { c.choose("~") })
	c.newFolder = NewButton("New folder…", "plus", Secondary, c.askNewFolder)
	way := Row(8, up, home, Grow(c.folderLabel), c.newFolder)
	if len(choice.Stores) > 0 {
		way = Row(8, Sized(170, 0, c.placeSelect()), up, home, Grow(c.folderLabel), c.newFolder)
	}

	label, confirm := "File", c.choose
	if choice.OnlyFolder {
		label, confirm = "Folder", c.chooseTypedFolder
		c.name.PlaceHolder = "Empty is the folder that is shown"
	}

	body := Column(10, way, Grow(Outlined(draw.Surface, Pad(1, 4, c.list))), Labelled(label, c.name, c.problem))
	c.dialog = NewDialog(window, choice.Title, 760, 540, body).Cancel("Cancel")
	if choice.TakesFolder {
		c.dialog.AddLeft(NewButton("Choose this folder", "folder", Secondary, c.chooseFolder))
	}
	c.dialog.OnDismiss = c.job.Cancel
	c.dialog.Button(choice.Verb, Primary, func() { confirm(c.name.Text) }).Open()
	window.Focus(c.name)
	c.name.TypedShortcut(&fyne.ShortcutSelectAll{})
	if choice.Store != "" {
		c.browse(choice.StoreFolder)
	} else {
		c.browse(choice.Folder)
	}
}

func (c *fileChooser) browse(folder string) {
	c.Folder = folder
	c.folderLabel.Set(folder)
	c.files = nil
	c.list.ShowEmpty("Reading the folder…")
	SetVisible(c.newFolder, c.New && c.Store == "") // a store's folders are made when a file is written
	if c.Store != "" {
		c.browseStore(folder)
		return
	}

	background.Run(&c.job, func(context.Context) ([]listedFile, error) { return listFolder(folder, c.Extension) },
		func(files []listedFile, err error) {
			if err != nil {
				c.list.ShowEmpty(Sentence(err.Error()))
				return
			}
			c.showFiles(files)
		})
}

func (c *fileChooser) showFiles(files []listedFile) {
	emptyText := "Nothing to choose in this folder. Go up, or type a path below."
	if c.OnlyFolder {
		files = slices.DeleteFunc(files, func(file listedFile) bool { return file.cells[0].Icon != "folder" })
		emptyText = "There is no other folder in this one."
	}

	c.files = files
	rows := make([][]Cell, len(files))
	for i, file := range files {
		rows[i] = file.cells
	}
	c.list.SetRows(Headings("Name", "Size", "Changed"), rows, emptyText)
}

func (c *fileChooser) chooseFolder() {
	if c.Folder != "" {
		c.accept(strings.TrimSuffix(filepath.ToSlash(c.Folder), "/") + "/")
	}
}

func (c *fileChooser) chooseTypedFolder(name string) {
	choice := c.FileChoice
	background.Run(&c.job, func(context.Context) (resolvedPath, error) { return choice.resolve(name) }, func(f resolvedPath, err error) {
		switch {
		case err != nil:
			c.problem.Set(Sentence(err.Error()))
		case f.exists:
			c.problem.Set(f.path + " is a file. Choose a folder.")
		default:
			c.accept(f.path)
		}
	})
}

func (c *fileChooser) accept(path string) {
	c.dialog.Dismiss()
	if c.ChosenIn != nil {
		c.ChosenIn(c.Store, path)
	} else {
		c.Chosen(path)
	}
}

// askNewFolder makes a folder in the one that is shown, and goes into it.
func (c *fileChooser) askNewFolder() {
	name := NewEntry("", "", nil)
	problem := NewProblemNote()
	var job background.Job
	dialog := NewDialog(c.dialog.window, "New folder", 420, 0, Labelled("Folder name", name)).WithNote(problem).Cancel("Cancel")
	dialog.OnDismiss = job.Cancel
	dialog.Button("Make the folder", Primary, func() {
		parent, typed := c.Folder, strings.TrimSpace(name.Text)
		background.Run(&job, func(context.Context) (string, error) { return makeFolder(parent, typed) }, func(path string, err error) {
			if err != nil {
				problem.Set(Sentence(err.Error()))
				return
			}
			dialog.Close()
			c.problem.Set("")
			c.browse(path)
			c.dialog.window.Focus(c.name)
		})
	}).Open()
	c.dialog.window.Focus(name)
}

func makeFolder(parent, name string) (path string, err error) {
	if name == "" || name == "." || name == ".." || filepath.Base(name) != name {
		return "", errors.New("type the name of one folder, with no slash in it")
	}

	path = filepath.Join(parent, name)
	err = os.Mkdir(path, 0o777)
	if errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("this folder has %q already; choose another name", name)
	}
	if err != nil {
		return "", fmt.Errorf("cannot make the folder: %w", err)
	}

	return path, nil
}

func listFolder(folder, extension string) ([]listedFile, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, fmt.Errorf("cannot list the folder: %w", err)
	}

	var folders, files []listedFile
	for _, entry := range entries {
		name := entry.Name()
		info, err := os.Stat(filepath.Join(folder, name))
		if err != nil || strings.HasPrefix(name, ".") {
			continue
		}
		if info.IsDir() {
			folders = append(folders, listedFolder(name, info.ModTime()))
		} else if strings.HasSuffix(strings.ToLower(name), extension) {
			files = append(files, listedPlainFile(name, info.Size(), info.ModTime()))
		}
	}

	return slices.Concat(folders, files), nil
}

// listedFolder takes the zero time for a folder that has none, as in S3.
func listedFolder(name string, modified time.Time) listedFile {
	changed := Cell{}
	if !modified.IsZero() {
		changed = Cell{Text: Timestamp(modified), Style: Dim}
	}
	return listedFile{name, []Cell{{Text: strings.TrimSuffix(name, "/"), Icon: "folder", Color: draw.Blue}, {}, changed}}
}

func listedPlainFile(name string, size int64, modified time.Time) listedFile {
	return listedFile{name, []Cell{
		{Text: name, Icon: "file-in", Color: draw.Muted},
		{Text: humanize.Bytes(uint64(max(size, 0))), Style: Dim},
		{Text: Timestamp(modified), Style: Dim},
	}}
}

// resolvedPath is what a typed name turned out to be.
type resolvedPath struct {
	path           string
	exists, folder bool
}

func (c *fileChooser) choose(name string) {
	if strings.TrimSpace(name) == "" {
		c.problem.Set("Pick a file from the list, or type its name.")
		return
	}

	if c.Store != "" {
		c.chooseInStore(name)
		return
	}

	choice := c.FileChoice
	background.Run(&c.job, func(context.Context) (resolvedPath, error) { return choice.resolve(name) }, func(f resolvedPath, err error) {
		accept := func() { c.accept(f.path) }
		c.problem.Set("")
		switch {
		case err != nil:
			c.problem.Set(Sentence(err.Error()))
		case f.folder:
			c.name.Set(c.Name)
			c.browse(f.path)
		case f.exists && c.Replaces:
			NewMessage(c.dialog.window, "Replace the file?", f.path+" already exists. What it holds now will be lost.").
				Cancel("Cancel").Answer("Replace", Danger, accept).Open()
		default:
			accept()
		}
	})
}

func (c FileChoice) resolve(name string) (resolvedPath, error) {
	if rest, ok := strings.CutPrefix(name, "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		home, _ := os.UserHomeDir()
		name = cmp.Or(home, c.Folder) + rest
	}

	path := filepath.Clean(name)
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.Folder, name)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return resolvedPath{path: path, folder: true}, nil
	}
	if c.New && !strings.HasSuffix(strings.ToLower(path), c.Extension) {
		path += c.Extension
	}
	if _, err := os.Stat(path); err == nil {
		return resolvedPath{path: path, exists: true}, nil
	}
	if !c.New {
		return resolvedPath{}, fmt.Errorf("there is no file %s; check the name", path)
	}
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return resolvedPath{}, fmt.Errorf("there is no folder %s; choose one that exists", filepath.Dir(path))
	}

	return resolvedPath{path: path}, nil
}

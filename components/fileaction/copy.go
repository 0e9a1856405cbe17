package fileaction

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/base/wildcard"
	"stevedore/internal/builtinapi"
)

// The choices of when_exists.
const fail, keepBoth, overwrite, skip = "fail", "keep_both", "overwrite", "skip"

var copyProperties = []components.Property{
	pathProperty,
	{
		Name: "to", Label: "To", Kind: components.OutputPath, Variables: true, TakesFolder: true,
		Help: "A folder if it ends in /, and otherwise the new path of one file. Missing folders are made.",
	},
	{
		Name: "when_exists", Label: "If another file has that name", Kind: components.Choice, Variables: true,
		Choices: []string{fail, keepBoth, overwrite, skip}, Default: fail,
		ChoiceLabels: map[string]string{fail: "Fail", keepBoth: "Add a number to the name", overwrite: "Overwrite it", skip: "Leave both"},
		Help:         "A file with the very same contents counts as the copy.",
	},
	connectionProperty,
	{
		Name: "to_connection", Label: "Connection of the destination", Group: "Advanced", Kind: components.Connection,
		Needs: connectors.FileStore, Variables: true, Help: "For a copy from one server to another.",
	},
	pathColumnProperty,
	{
		Name: "to_column", Label: "Column with the destination", Group: pathColumnProperty.Group, Kind: components.InputColumn,
		Applies: pathColumnProperty.Applies, Help: "It takes the place of To.",
	},
}

var copySpec = components.Spec{
	Type: "files.copy", Title: "Copy files", Summary: "Between folders, SFTP and S3", Icon: "copy-files",
	Category: components.Flow, Role: components.Action, Caption: "to", Inputs: fileInput,
	Keywords:   []string{"download", "upload", "fetch", "transfer", "sftp get", "sftp put", "s3", "tfilecopy"},
	Help:       "Copies the files of a path, or the file of each input row. Each copy appears whole or not at all.",
	Properties: copyProperties,
	Variables:  []components.Variable{counter("file_count", "The files that it copied."), leftCount},
	New:        func() components.Step { return &copier{} },
}

var moveSpec = components.Spec{
	Type: "files.move", Title: "Move files", Summary: "Archive or rename files", Icon: "move-files",
	Category: components.Flow, Role: components.Action, Caption: "to", Inputs: fileInput,
	Keywords: []string{"archive", "rename", "processed", "sftp", "s3"},
	Help: "Moves the files of a path, or the file of each input row, and removes each only once its copy is whole. " +
		"Link a source's `files` outlet to it to archive just the files that were loaded.",
	Properties: copyProperties,
	Variables:  []components.Variable{counter("file_count", "The files that it moved."), leftCount},
	New:        func() components.Step { return &mover{} },
}

// copier is the step of Copy files. It works out where each file goes, and a transfer takes it there.
type copier struct {
	selection
	To           string `json:"to"`
	ToConnection string `json:"to_connection"`
	ToColumn     string `json:"to_column"`
	WhenExists   string `json:"when_exists"`

	toColumn int
}

type mover struct{ copier }

var _ builtinapi.FileRemover = (*mover)(nil)

// Lists has a later deletion by the same wildcard leave a file that came too late to be copied.
func (c *copier) Lists() builtinapi.PathUse { return c.pathUse() }

func (m *mover) Removes() builtinapi.PathUse { return m.pathUse() }

func (m *mover) Run(ctx context.Context, node components.Node) error  { return m.run(ctx, node, true) }
func (c *copier) Run(ctx context.Context, node components.Node) error { return c.run(ctx, node, false) }

func (c *copier) Prepare(_ context.Context, node components.Node) (_ record.Schema, err error) {
	if err := c.prepare(node); err != nil {
		return nil, err
	}

	switch {
	case c.To == "" && (c.ToColumn == "" || c.in == nil):
		return nil, components.InvalidPropertyf("to", "name a folder, such as archive/")
	case c.To != "" && c.ToColumn != "":
		return nil, components.InvalidPropertyf("to", "to_column takes its place; leave one of the two empty")
	case wildcard.Has(c.To):
		return nil, components.InvalidPropertyf("to", "cannot hold a wildcard; name a folder, and the files keep their names")
	case c.ToColumn != "":
		c.toColumn, err = textColumn(c.in.Schema(), "to_column", c.ToColumn)
	}
	return nil, err
}

func (c *copier) run(ctx context.Context, node components.Node, removes bool) error {
	list := newTaskList(node, removes)
	if !removes {
		if _, err := list.node.TrackFiles(ctx, nil, ""); err != nil {
			return err
		}
	}

	err := list.fill(ctx, &c.selection, func(t *task, asked request) (err error) {
		t.to, err = c.destination(node, *t, asked)
		return err
	})
	if err != nil {
		return err
	}

	if list.byPattern {
		c.dropArchived(node, list)
	}
	if err := c.checkDestinations(list); err != nil {
		return components.ErrorIn("to", err)
	}

	return list.run(ctx, (&transfer{taskList: list, whenExists: c.WhenExists}).do)
}

func (c *copier) destination(node components.Node, t task, asked request) (to place, err error) {
	written := c.To
	if c.ToColumn != "" {
		written, err = pathIn(asked.batch, asked.row, c.toColumn)
		if err != nil {
			return to, err
		}
	}

	to = c.placeOf(node, written, t.from)
	if !strings.HasSuffix(to.path, "/") {
		return to, c.checkFileName(to, t)
	}

	if t.seen != nil {
		to.path += t.seen.Subfolder
	}
	to.path += t.from.name()
	if name := t.from.name(); !inStore(to.path) && !filepath.IsLocal(name) {
		return to, errcode.FileUnwritable.Errorf("%s has a name that no file on this machine can have", t.from.path)
	}
	return to, nil
}

// placeOf takes a local folder that exists for a folder, with or without a slash.
func (c *copier) placeOf(node components.Node, written string, from place) place {
	to := newPlace(node, written, c.ToConnection)
	if info, err := os.Stat(to.path); !inStore(to.path) && err == nil && info.IsDir() {
		to.path = strings.TrimSuffix(to.path, "/") + "/"
	}
	if !inStore(to.path) || c.ToConnection != "" {
		return to
	}

	// A connection of S3 reaches every bucket, and one of SFTP only its own server.
	isS3Both := strings.HasPrefix(from.path, "s3:") && strings.HasPrefix(to.path, "s3:")
	if from.server() == to.server() || isS3Both {
		to.connection = from.connection
	} else if !inStore(from.path) || from.connection != c.Connection {
		to.connection = c.Connection
	}
	return to
}

// checkFileName stops at what is more likely a folder whose slash was forgotten.
func (c *copier) checkFileName(to place, t task) error {
	if c.ToColumn != "" || path.Ext(to.name()) != "" || path.Ext(t.from.name()) == "" {
		return nil
	}
	stop := errcode.InvalidProperty.Errorf("%s would become a file named %s; for a folder, end to in a slash", t.from.name(), to.name())
	return components.ErrorIn("to", errcode.WithAnswers(stop, errcode.PropertyAnswer("Make it a folder", "to", c.To+"/")))
}

// dropArchived leaves out the files that a wildcard has found in the destination, where that lies below the wildcard's folder.
func (c *copier) dropArchived(node components.Node, list *taskList) {
	list.tasks = slices.DeleteFunc(list.tasks, func(t task) bool {
		folder := c.placeOf(node, c.To, t.from).path
		return t.seen.Subfolder != "" && strings.HasSuffix(folder, "/") && strings.HasPrefix(t.from.path, folder)
	})
}

func (c *copier) checkDestinations(list *taskList) error {
	sources := map[place]place{}
	for _, t := range list.tasks {
		if err := list.node.CheckChangeable(t.to.path); err != nil {
			return err
		}
		if t.to == t.from {
			return errSameFile(t)
		}
		if list.removes && list.node.WouldReadAgain(t.from.file(), t.to.file()) {
			return errcode.InvalidProperty.Errorf("the next run would read %s again; choose a folder outside the source's path", t.to.path)
		}
		if other, isTaken := sources[t.to]; isTaken && other != t.from && c.WhenExists != keepBoth {
			return errcode.FileExists.Errorf("both %s and %s would become %s; end to in a slash, or set when_exists to keep_both",
				other.path, t.from.path, t.to.path)
		}
		sources[t.to] = t.from
	}

	for _, t := range list.tasks {
		if other, isReplaced := sources[t.from]; isReplaced && c.WhenExists == overwrite {
			return errcode.FileExists.Errorf("%s would overwrite %s, which is one of the files itself", other.path, t.from.path)
		}
	}
	return nil
}

func errSameFile(t task) error {
	return errcode.FileExists.Errorf("%s and %s are the same file; choose another folder", t.from.path, t.to.path)
}

package kit

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"stevedore/app/internal/background"
)

// Store is another place than this computer in which to look for a file. Its paths are URLs, and a folder's ends in a slash.
type Store struct {
	Name, Kind string
	// List is called off the UI thread. With no folder it starts from the store's own, and says which that is.
	List func(ctx context.Context, folder string) (StoreFolder, error)
}

// StoreFolder is what a folder of a Store holds.
type StoreFolder struct {
	Path    string
	Entries []StoreEntry
	// IsPartial says that it has more than these.
	IsPartial bool
}

// StoreEntry is a file, or a folder if its Name ends in a slash.
type StoreEntry struct {
	Name     string
	Size     int64
	Modified time.Time
}

// placeSelect offers this computer and the stores.
func (c *fileChooser) placeSelect() *Select {
	options := []Option{{Label: "This computer"}}
	for _, store := range c.Stores {
		options = append(options, Option{Value: store.Name, Label: store.Name, Hint: store.Kind})
	}

	localFolder := c.Folder
	return NewSelect(options, c.Store, func(name string) {
		c.Store = name
		c.name.Set("")
		c.problem.Set("")
		if name == "" {
			c.browse(localFolder)
		} else {
			c.browse("")
		}
	})
}

func (c *fileChooser) browseStore(folder string) {
	at := slices.IndexFunc(c.Stores, func(store Store) bool { return store.Name == c.Store })
	store := c.Stores[at]
	list := func(ctx context.Context) (StoreFolder, error) { return store.List(ctx, folder) }
	background.Run(&c.job, list, func(listed StoreFolder, err error) {
		if err != nil {
			c.list.ShowEmpty("The folder cannot be listed.")
			c.problem.Set(Sentence(err.Error()))
			return
		}

		c.Folder = listed.Path
		c.folderLabel.Set(listed.Path)
		if listed.IsPartial {
			c.problem.Set("The folder has more files than are listed. Type a name or a wildcard.")
		}

		var folders, files []listedFile
		for _, entry := range listed.Entries {
			if strings.HasPrefix(entry.Name, ".") {
				continue
			}
			if strings.HasSuffix(entry.Name, "/") {
				folders = append(folders, listedFolder(entry.Name, entry.Modified))
			} else {
				files = append(files, listedPlainFile(entry.Name, entry.Size, entry.Modified))
			}
		}
		c.showFiles(append(folders, files...))
	})
}

// chooseInStore asks the store nothing about a file, so that a wildcard, or a file that is yet to come, can be typed.
func (c *fileChooser) chooseInStore(name string) {
	c.problem.Set("")
	chosen := name
	if !strings.Contains(name, "://") && name != "~" {
		chosen = joinURL(c.Folder, name)
	}

	switch {
	case name == "~":
		c.browse("")
	case c.Folder == "" && !strings.Contains(name, "://"):
		c.problem.Set("Type a whole path, such as s3://bucket/folder/.")
	case strings.HasSuffix(chosen, "/"):
		c.name.Set("")
		c.browse(chosen)
	default:
		c.accept(chosen)
	}
}

// joinURL never goes above the server's root.
func joinURL(folder, name string) string {
	scheme, rest, _ := strings.Cut(folder, "://")
	server, inServer, _ := strings.Cut(rest, "/")
	joined := path.Join("/", inServer, name)
	if strings.HasPrefix(name, "/") {
		joined = path.Clean(name)
	}
	if strings.HasSuffix(name, "/") || name == ".." {
		joined = strings.TrimSuffix(joined, "/") + "/"
	}
	return scheme + "://" + server + joined
}

package jobs

import (
	"sync"

	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/workspace/projectview"
)

// calledScript is a script that Run script calls, and the folder where its own paths start.
type calledScript struct {
	Dir    string         `json:"Dir"`
	Script *script.Script `json:"Script"`
}

// pinningHost gives every call in a run the same version of a script, in every attempt, whatever is saved meanwhile.
type pinningHost struct {
	engine.Host
	folder   projectview.Folder
	recorder recorder

	mu     sync.Mutex
	pinned map[string]calledScript
}

// calledKey is the name under which a run keeps a script that it calls.
func calledKey(folder projectview.Folder, name, dir string) string {
	return folder.Shorten(dir) + "\n" + name
}

func (h *pinningHost) key(name, dir string) string { return calledKey(h.folder, name, dir) }

func (h *pinningHost) Script(name, dir string) (*script.Script, string, error) {
	h.mu.Lock()
	defer h.mu.Unlock()

	key := h.key(name, dir)
	called, isPinned := h.pinned[key]
	if !isPinned {
		var err error
		called, err = h.find(name, dir)
		if err != nil {
			return nil, "", err
		}
		called.Dir = projectview.Absolute(called.Dir)
		h.pinned[key] = called
	}

	return called.Script, called.Dir, nil
}

// find prefers the version of an earlier attempt. Otherwise it records the present one.
func (h *pinningHost) find(name, dir string) (calledScript, error) {
	key := h.key(name, dir)
	earlier, err := h.recorder.loadCalled(key)
	if err != nil {
		return calledScript{}, err
	}
	if earlier != nil {
		return *earlier, nil
	}

	s, itsDir, err := h.Host.Script(name, dir)
	if err != nil {
		return calledScript{}, err
	}

	called := calledScript{Dir: itsDir, Script: s}
	return called, h.recorder.saveCalled(key, called)
}

// PeekScript pins nothing that an earlier attempt has not.
func (h *pinningHost) PeekScript(name, dir string) (*script.Script, string, error) {
	if earlier, err := h.recorder.loadCalled(h.key(name, dir)); earlier != nil || err != nil {
		return h.Script(name, dir)
	}
	return h.Host.PeekScript(name, dir)
}

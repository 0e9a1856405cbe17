package engine

import (
	"context"
	"fmt"
	"sync"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine/paths"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/script"
	"stevedore/internal/sqltext"
)

// Rivals are the calls of one loop that go on side by side. Some work is right only if the calls take turns, so just one may have it.
type Rivals interface {
	// Claim gives some work to the first call that asks, by that call's key, and tells whether it is this one's.
	Claim(work, call string) (isOwn bool, err error)
}

// localRivals are those on this machine.
type localRivals struct {
	mu     sync.Mutex
	owners map[string]string
}

func (r *localRivals) Claim(work, call string) (bool, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.owners == nil {
		r.owners = map[string]string{}
	}
	if r.owners[work] == "" {
		r.owners[work] = call
	}
	return r.owners[work] == call, nil
}

// claim fails if another call of any loop around the script has the same work.
func (x *execution) claim(key, title string) error {
	for ; x.caller != nil; x = x.caller.execution {
		if x.rivals == nil {
			continue
		}

		isOwn, err := x.rivals.Claim(watermark.Digest(key), x.keyPrefix)
		if err != nil {
			return err
		}
		if !isOwn {
			return errcode.CallsCollide.Errorf("another call of %s also has %s, so the two must take turns; "+
				"set parallel to 1 and leave workers empty, or give each call its own", x.caller.ref.Path(), title)
		}
	}
	return nil
}

// lockWork keeps other runs from some work, and also the calls that go on beside this one.
func (x *execution) lockWork(key, title string) error {
	if err := x.claim(key, title); err != nil {
		return err
	}
	return x.run.workLocks.Lock(x.keyPrefix, key, title)
}

func (x *execution) hasRivals() bool {
	for ; x.caller != nil; x = x.caller.execution {
		if x.rivals != nil {
			return true
		}
	}
	return false
}

func (x *execution) claimTable(digest, name string) error {
	return x.claim("empties "+digest, "the table "+name+", which it empties")
}

// claimEmptiedTables keeps parallel calls from sharing a work table, since each would wipe out the rows of the others.
func claimEmptiedTables(_ context.Context, n *node) error {
	x := n.execution
	if !x.hasRivals() {
		return nil
	}

	claim := func(connection string, table connectors.TableName) error {
		return x.claimTable(x.digestOf(connection, table), table.String())
	}

	if write := n.writes.table(); write != nil && write.Empties {
		if err := claim(write.Connection, write.Table); err != nil {
			return err
		}
	}

	if !n.Writes() || !n.HasProperty(func(p components.Property) bool { return p.Kind == components.SQL }) {
		return nil
	}
	for _, seen := range x.marks.Around(n.Stage) {
		if seen.StageKey() != n.stageKey() || seen.ID != n.ID {
			continue
		}
		for _, table := range sqltext.Emptied(seen.SQL) {
			if err := claim(seen.Connection, table); err != nil {
				return err
			}
		}

		if len(n.RowsInto(script.In)) > 0 && n.Is(components.Action) { // its rows' values make each statement another
			continue
		}
		for _, statement := range sqltext.Deletions(seen.SQL) {
			key := fmt.Sprintln("deletes", x.run.pool.Location(seen.Connection).Address, statement)
			if err := x.claim(key, fmt.Sprintf("the very same %.100q", statement)); err != nil {
				return err
			}
		}
	}

	return nil
}

// claimOutput keeps two workers from one file. On one machine, the run's paths.Guard does.
func (f *nodeFiles) claimOutput(use *paths.Use) error {
	if f.run().worker == nil || !use.Writes {
		return nil
	}

	address := use.File.Path
	if use.IsLocalOutput() {
		address = f.run().engine.Host.FileAddress(address)
	}
	isOwn, err := f.run().worker.Rivals.Claim(watermark.Digest("writes", address), f.run().worker.key)
	if !isOwn && err == nil {
		return errcode.OutputConflict.Errorf("another call also writes %s, and its rows would be lost; "+
			"put a variable in the path, so that each call has a file of its own", use.Name)
	}
	return err
}

package engine

import (
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/script"
	"stevedore/internal/sqltext"
)

// usersOf returns the steps that may use a target's rows. The write is nil for a file.
func usersOf(target *vertex, write *components.TableWrite, around []neighbour) (users []watermark.User) {
	for _, other := range around {
		user := watermark.User{Node: other.ID, Reads: write != nil && sqltext.Reads(other.sql, write.Table)}
		isUser := false
		switch {
		case other.disabled:
			isUser = user.Reads
		case other.vertex == target:
			isUser = write != nil && strings.TrimSpace(write.SQLAfter) != ""
			user.Reads = isUser && sqltext.Reads(write.SQLAfter, write.Table)
		case other.isLater:
			isUser = user.Reads || other.writes() && !other.onlySteers() && !other.clearsUp(write) && !other.loadsOtherRows(write, around)
		}
		if !isUser {
			continue
		}
		if !other.disabled {
			user.Stage = other.stageKey()
		}
		if other.has(components.Action) {
			user.Calls = other.path + other.ID + "/"
		}
		users = append(users, user)
	}
	return users
}

// clearsUp tells a step that only answers a failure or rejects, or that empties the table whatever has happened.
func (n neighbour) clearsUp(write *components.TableWrite) bool {
	return slices.ContainsFunc(n.stage.inbound(), func(e *edge) bool {
		return e.reports() || e.fromPort == script.Failure || e.fromPort == script.Always && write != nil && n.empties(write)
	})
}

// onlySteers tells a step such as If or Log, which reaches no data.
func (n neighbour) onlySteers() bool {
	return n.spec.Category == components.Flow && !slices.ContainsFunc(n.spec.Properties, func(property components.Property) bool {
		return property.Kind == components.Connection || property.Kind == components.ScriptName
	})
}

// loadsOtherRows tells a target that runs no SQL of its own, and is fed only by the watermarks of other tables.
// One with no source, such as Staging, fetches its rows itself.
func (n neighbour) loadsOtherRows(write *components.TableWrite, around []neighbour) bool {
	if !n.has(components.Target) || n.sql != "" {
		return false
	}
	hasSource := false
	for _, source := range around {
		if source.disabled || !source.has(components.Source) || !slices.Contains(source.downstream(), n.vertex) {
			continue
		}
		if !source.hasWatermark || write != nil && sqltext.Reads(source.sql, write.Table) {
			return false
		}
		hasSource = true
	}
	return hasSource
}

// handsOn tells whether a target's rows may be there only for later steps. SQL that deletes some of a table's rows is a sign of that.
func (d destination) handsOn() bool {
	if !d.keepsRows() {
		return true
	}
	isRead := slices.ContainsFunc(d.users, func(user watermark.User) bool { return user.Reads })
	return isRead && slices.ContainsFunc(d.around, func(other neighbour) bool {
		return !other.disabled && sqltext.Deletes(other.sql, d.write.Table)
	})
}

package definition

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
)

// Renames returns the scripts and schedules of before that after has under a new name, by their old keys.
// As in git, a script counts as renamed if it is gone, and a new one is nearly the same.
func Renames(before, after Definition) map[Key]Key {
	const leastAlike = 0.75
	gone, added := scriptsOnlyIn(before, after), scriptsOnlyIn(after, before)
	renames := map[Key]Key{}
	for _, from := range gone {
		to, alike := mostAlike(from, added)
		if alike < leastAlike {
			continue
		}
		if back, _ := mostAlike(to, gone); back.key == from.key {
			renames[from.key] = to.key
		}
	}

	maps.Copy(renames, scheduleRenames(before, after, renames))
	return renames
}

// scheduleRenames pairs a schedule that is gone with a new one that has its script and its trigger, if no other has them.
// As a new schedule, that would run every file again.
func scheduleRenames(before, after Definition, ofScripts map[Key]Key) map[Key]Key {
	type work struct{ script, environment, cron, files, afterScript string }
	newName := func(script string) string { return cmp.Or(ofScripts[Key{Script, script}].Name, script) }
	onlyIn := func(d, other Definition) map[work][]Key {
		keys := map[work][]Key{}
		for _, s := range d.Schedules() {
			key := Key{Schedule, s.Name}
			its := work{newName(s.Script), s.Environment, s.Cron, s.Files, newName(s.AfterScript)}
			if other[key] == nil {
				keys[its] = append(keys[its], key)
			}
		}
		return keys
	}

	renames := map[Key]Key{}
	added := onlyIn(after, before)
	for its, gone := range onlyIn(before, after) {
		if len(gone) == 1 && len(added[its]) == 1 {
			renames[gone[0]] = added[its][0]
		}
	}
	return renames
}

// outline is a script as a set of facts: its nodes, their properties and its links.
type outline struct {
	key   Key
	facts map[string]bool
}

func scriptsOnlyIn(d, other Definition) (outlines []outline) {
	for _, key := range d.Keys() {
		if key.Kind == Script && other[key] == nil {
			outlines = append(outlines, outline{key, factsOf(d[key])})
		}
	}
	return outlines
}

func factsOf(document json.RawMessage) map[string]bool {
	s := ScriptIn(document)
	facts := map[string]bool{}
	for _, node := range s.Nodes {
		facts[node.ID+" "+node.Type] = true
		for name, value := range node.Properties {
			facts[fmt.Sprintf("%s %s %s", node.ID, name, value)] = true
		}
	}
	for _, link := range s.Links {
		facts[link.From+" > "+link.To] = true
	}
	return facts
}

// mostAlike also returns the share of their facts that the two have in common. That is 0 if two candidates tie.
func mostAlike(one outline, candidates []outline) (best outline, share float64) {
	isTied := false
	for _, candidate := range candidates {
		shared := 0
		for fact := range one.facts {
			if candidate.facts[fact] {
				shared++
			}
		}

		its := float64(shared) / float64(max(len(one.facts), len(candidate.facts), 1))
		if its >= share {
			isTied = its == share
			best, share = candidate, its
		}
	}

	if isTied {
		return outline{}, 0
	}
	return best, share
}

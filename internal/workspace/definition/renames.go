package definition

import (
	"encoding/json"
	"fmt"
)

// Renames returns the scripts of before that after has under a new name, by their old keys.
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

package engine

import (
	"stevedore/components"
	"stevedore/internal/engine/account"
	"stevedore/internal/engine/commit"
	"stevedore/internal/engine/history"
)

// scriptResult is what a called script hands back to its caller, whether it succeeded or not.
// It is a plain value, so the caller keeps nothing of the script's execution, and a checkpoint can give the same.
type scriptResult struct {
	Nodes     account.Totals
	Files     []components.InputFile
	FollowUps []history.FollowUp
}

func (x *execution) result() scriptResult {
	return scriptResult{Nodes: x.counts.Totals(), Files: x.counts.FilesAfter(0), FollowUps: x.followUps.after(0)}
}

// addEffects adds a result's files and follow-ups to the script's own. tx is the transaction that they depend on, or nil.
func (x *execution) addEffects(result scriptResult, tx *commit.Transaction) {
	x.counts.AddFiles(result.Files...)
	x.followUps.add(tx, result.FollowUps...)
}

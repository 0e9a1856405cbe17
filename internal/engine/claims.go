package engine

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"stevedore/connectors/errcode"
	"stevedore/internal/incremental/watermark"
)

// claim is work that only one run of a project may have at a time.
type claim struct{ Key, Title string }

func (n *node) LockWork(key, title string) error {
	n.hasClaim = true
	return n.execution.run.claim(claim{fmt.Sprintf("%.16x", sha256.Sum256([]byte(key))), title}, false)
}

func (r *Run) claim(c claim, again bool) error {
	if !r.journaling() || slices.Contains(r.claims, c) {
		return nil
	}
	if err := r.options.History.LockWork(c.Key, again); err != nil {
		return errcode.Of(err).Errorf("%s: %w", c.Title, err)
	}
	r.claims = append(r.claims, c)
	return nil
}

// unclaim gives back the last claim, if there are more than so many. The run that had it can then still be resumed.
func (r *Run) unclaim(kept int) error {
	if len(r.claims) == kept {
		return nil
	}
	last := r.claims[len(r.claims)-1]
	r.claims = r.claims[:len(r.claims)-1]
	return r.options.History.UnlockWork(last.Key)
}

func (n *node) LockOnThisMachine(key, title string) error {
	run, key := n.execution.run, watermark.Digest(key)
	if n.Rehearsing() || slices.Contains(run.held, watermark.End{Name: key}) {
		return nil
	}
	release, err := run.engine.Host.Lock(key)
	if err != nil {
		return fmt.Errorf("%s: %w", title, err)
	}
	run.held, run.releases = append(run.held, watermark.End{Name: key}), append(run.releases, release)
	return nil
}

package engine

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"stevedore/internal/message"
)

// claim is work that only one run may have at a time.
type claim struct{ Key, Title string }

func (n *node) Claim(key, title string) error {
	return n.execution.run.claim(claim{fmt.Sprintf("%.16x", sha256.Sum256([]byte(key))), title}, false)
}

func (r *Run) claim(c claim, again bool) error {
	if r.designing || r.options.Rehearse || slices.Contains(r.claims, c) {
		return nil
	}
	release, err := r.engine.Host.Lock(c.Key)
	if err == nil {
		if r.releases = append(r.releases, release); r.options.History != nil {
			err = r.options.History.Claim(c.Key, again)
		}
	}
	if err != nil {
		return message.Of(err).Errorf("%s: %w", c.Title, err)
	}
	r.claims = append(r.claims, c)
	return nil
}

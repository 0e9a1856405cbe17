package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/testnight"
	"stevedore/internal/testkit/testpg"
)

// killSwitch kills the program when so many packets have passed between it and its servers.
type killSwitch struct {
	mu      sync.Mutex
	packets int
	killAt  int
	process *os.Process
}

// see lets the packet pass, so that a server still does what it was last asked to.
func (k *killSwitch) see(bool, []byte) (cut bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.packets++
	if k.packets == k.killAt {
		_ = k.process.Kill() // it may have just ended
	}
	return false
}

// wholeNight is a site at which the recipe of docs/whole-night.md runs.
type wholeNight struct {
	*site
	*testnight.Servers
	killer *killSwitch
	args   []string
}

func newWholeNight(t *testing.T) wholeNight {
	recipe, err := filepath.Abs("../../docs/samples/whole-night.json")
	require.NoError(t, err)

	n := wholeNight{site: newSite(t, "sqlite"), Servers: testnight.Start(t), killer: &killSwitch{}, args: []string{"run", recipe}}
	for name, url := range n.URLs {
		if name != "dw" { // its packets go through the bastion
			url = testpg.Relay(t, url, n.killer.see)
		}
		n.args = append(n.args, "--connection", name+"="+url)
	}
	return n
}

// runUntil returns the packets that the run took, and whether it got as far as the one at which it is killed.
func (n wholeNight) runUntil(packet int) (packets int, wasKilled bool) {
	command := n.command(program, n.args...)
	n.killer.mu.Lock()
	wait := n.start(command)
	n.killer.packets = 0
	n.killer.killAt = packet
	n.killer.process = command.Process
	n.killer.mu.Unlock()

	ended := wait()
	require.Contains(n.t, []int{-1, 0, 3}, ended.ExitCode, ended.Stderr)

	n.killer.mu.Lock()
	defer n.killer.mu.Unlock()
	n.killer.killAt = 0
	return n.killer.packets, ended.ExitCode == -1
}

func (n wholeNight) deliver() {
	n.Deliver()
	n.Deliver()
}

func (n wholeNight) requireOneMailOfTwoRejects() {
	rejects := n.Mail.TakeOne().Attachments["rejects.csv"]
	require.Equal(n.t, 2, strings.Count(rejects, ".zip/west.csv"), rejects)
}

func TestTheWholeNightLoadsArchivesAndMails(t *testing.T) {
	n := newWholeNight(t)
	n.deliver()
	require.EqualValues(t, 2*testnight.GoodRows, n.succeeds(n.args...).Loaded)
	n.RequireEachFileOnce()

	n.requireOneMailOfTwoRejects()

	require.Zero(t, n.succeeds(n.args...).Loaded)
	require.Empty(t, n.Mail.Take())
}

func TestTheWholeNightAfterAKillAtAnyPacket(t *testing.T) {
	n := newWholeNight(t)
	n.deliver()
	n.runUntil(0)
	n.deliver()
	total, _ := n.runUntil(0)

	// The commit, the mail and the archive come last.
	const closelyTried = 70
	kills := 0
	for packet := 1; packet <= total; packet++ {
		if !isSoak() && packet%15 != 0 && (packet < total-closelyTried || packet%3 != 0) {
			continue
		}

		n.deliver()
		if _, wasKilled := n.runUntil(packet); wasKilled {
			kills++
		}
		if packet%2 == 0 { // the run that mends it is killed too, with one file more
			n.Deliver()
			n.runUntil(total - packet%closelyTried)
		}

		n.succeeds(n.args...)
		n.RequireEachFileOnce()
	}

	t.Logf("%d kills among %d packets", kills, total)
	require.Greater(t, kills, 10, "most runs must get as far as their kill")
	n.RequireEachRejectMailed()
	n.requireSoundProject()
}

func TestTheWholeNightAfterAKillAtItsCommit(t *testing.T) {
	n := newWholeNight(t)
	for _, resumes := range []bool{false, true} {
		for _, boundary := range []int{1, 2} {
			n.deliver()
			require.True(t, n.killedAt(boundary, n.args...))
			if resumes {
				n.succeeds(append([]string{"resume", fmt.Sprint(len(n.statuses()))}, n.args[2:]...)...)
			} else {
				n.succeeds(n.args...)
			}
			n.requireOneMailOfTwoRejects()
			n.RequireEachFileOnce()
		}
	}
}

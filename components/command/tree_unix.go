//go:build unix

package command

import "syscall"

// processTree is a program with its children. The program leads a process group, and most of them stay in that.
type processTree struct {
	leader int
	// strays are those that have left the group. They are found first, since a child's parent is lost when that ends.
	strays []int
}

func treeOf(leader int) *processTree { return &processTree{leader: leader, strays: straysOf(leader)} }

func (t *processTree) askToEnd() { t.signal(syscall.SIGTERM) }
func (t *processTree) kill()     { t.signal(syscall.SIGKILL) }

// signal heeds no error, since any of them may have ended.
func (t *processTree) signal(signal syscall.Signal) {
	_ = syscall.Kill(-t.leader, signal)
	for _, pid := range t.strays {
		_ = syscall.Kill(pid, signal)
	}
}

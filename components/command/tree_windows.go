package command

import (
	"os/exec"
	"strconv"
	"syscall"
)

// processAttributes keep a Ctrl-C from reaching the program before Stevedore has seen it.
func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// processTree is a program with its children.
type processTree struct{ leader int }

func treeOf(leader int) *processTree { return &processTree{leader: leader} }

// askToEnd ends them by force, since Windows has no signal that asks.
func (t *processTree) askToEnd() {
	_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(t.leader)).Run() // if it fails, Wait still kills the program itself
}

// kill has nothing left to do, and the program's id may be another's by now.
func (*processTree) kill() {}

package command

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"
)

// processAttributes give the program a session, and so a process group, of its own. With no terminal, it cannot wait at a prompt.
// It is killed if Stevedore is, so that it does not run beside the attempt that resumes the run.
func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

// processStatus is the start of /proc/PID/stat.
type processStatus struct{ pid, parent, group, session int }

// straysOf finds the processes that come from a session's leader, and are not in its group. timeout and setsid make such.
func straysOf(leader int) (strays []int) {
	all := listProcesses()
	found := []int{leader}
	for i := 0; i < len(found); i++ {
		for _, p := range all {
			belongs := p.parent == found[i] || p.session == leader
			if !belongs || slices.Contains(found, p.pid) {
				continue
			}

			found = append(found, p.pid)
			if p.group != leader {
				strays = append(strays, p.pid)
			}
		}
	}
	return strays
}

func listProcesses() (all []processStatus) {
	entries, _ := os.ReadDir("/proc") // without it, only the group is ended
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}

		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat") // one that has just ended gives nothing to scan
		afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
		p := processStatus{pid: pid}
		var state string
		if _, err := fmt.Sscan(string(afterName), &state, &p.parent, &p.group, &p.session); err == nil {
			all = append(all, p)
		}
	}
	return all
}

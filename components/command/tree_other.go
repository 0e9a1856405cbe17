//go:build unix && !linux

package command

import "syscall"

// processAttributes give the program a session, and so a process group, of its own. With no terminal, it cannot wait at a prompt.
func processAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// straysOf finds none, since there is no /proc to look in.
func straysOf(int) []int { return nil }

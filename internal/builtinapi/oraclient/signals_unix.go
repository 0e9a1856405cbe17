//go:build unix

package oraclient

/*
#include <signal.h>
#include <stddef.h>

static void keepOnSignalStack(int number) {
	struct sigaction action;
	if (sigaction(number, NULL, &action) != 0 || action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
		return;
	}
	if ((action.sa_flags & SA_ONSTACK) == 0) {
		action.sa_flags |= SA_ONSTACK;
		sigaction(number, &action, NULL);
	}
}
*/
import "C"

import "syscall"

// repairSignalHandlers undoes a fault of the client library. At a login it sets handlers without
// SA_ONSTACK, and Go ends the program if a signal, such as that of Ctrl-C, meets one of those.
func repairSignalHandlers() {
	for _, signal := range []syscall.Signal{
		syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGPIPE, syscall.SIGCHLD, syscall.SIGURG,
		syscall.SIGSEGV, syscall.SIGBUS, syscall.SIGFPE, syscall.SIGILL, syscall.SIGABRT,
	} {
		C.keepOnSignalStack(C.int(signal))
	}
}

package sqlite

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// lockHolders finds the processes that have locked a database, or the index of its write-ahead log.
func lockHolders(path string) (holders []process) {
	var files []string // as /proc/locks names them
	for _, name := range []string{path, path + "-shm"} {
		var status unix.Stat_t
		if unix.Stat(name, &status) == nil {
			files = append(files, fmt.Sprintf("%02x:%02x:%d", unix.Major(status.Dev), unix.Minor(status.Dev), status.Ino))
		}
	}

	locks, _ := os.ReadFile("/proc/locks") // without it, the holder goes unnamed
	var readers []process
	for line := range strings.Lines(string(locks)) {
		var holder process
		var number, access, file string
		_, err := fmt.Sscanf(strings.Join(strings.Fields(line), " "), "%s POSIX ADVISORY %s %d %s", &number, &access, &holder.id, &file)
		if err != nil || !slices.Contains(files, file) {
			continue
		}
		holder.program, _ = os.Readlink(fmt.Sprintf("/proc/%d/exe", holder.id))
		if access == "WRITE" && holder.id != os.Getpid() {
			holders = append(holders, holder)
		} else {
			readers = append(readers, holder)
		}
	}

	if holders == nil { // only readers can be in the way
		holders = readers
	}

	slices.SortFunc(holders, func(a, b process) int { return a.id - b.id })
	return slices.Compact(holders)
}

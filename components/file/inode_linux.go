package file

import (
	"io/fs"
	"syscall"
)

// inodeOf returns a file's inode, and when that last changed.
func inodeOf(info fs.FileInfo) (number uint64, changed int64) {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Ino, stat.Ctim.Nano()
}

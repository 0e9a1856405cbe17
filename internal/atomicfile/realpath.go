package atomicfile

import "path/filepath"

// RealPath returns an absolute path with no symbolic link in it, also for a file that does not exist yet.
func RealPath(path string) string {
	path, _ = filepath.Abs(path) // it fails only without a working directory
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	if folder := filepath.Dir(path); folder != path {
		return filepath.Join(RealPath(folder), filepath.Base(path))
	}
	return path
}

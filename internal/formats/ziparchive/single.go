package ziparchive

import (
	"io"

	"stevedore/internal/base/tempfile"
)

// OpenOnlyMember reads an archive as if it were a compression of one file. It gives no bytes for one that has several, or none.
func OpenOnlyMember(packed io.Reader) (io.ReadCloser, error) {
	copied, err := tempfile.New("archive")
	if err != nil {
		return nil, err
	}

	contents, err := openOnlyMemberIn(copied, packed)
	if err != nil {
		_ = copied.Close()
		return nil, err
	}
	return onlyMember{contents, copied}, nil
}

func openOnlyMemberIn(copied *tempfile.File, packed io.Reader) (io.Reader, error) {
	size, err := io.Copy(copied, packed)
	if err != nil {
		return nil, err
	}

	archive, err := Open(copied, size)
	if err != nil {
		return nil, err
	}

	members := archive.Match("*")
	if len(members) != 1 {
		return io.MultiReader(), nil
	}
	if err := archive.Check(members); err != nil {
		return nil, err
	}
	return members[0].Open()
}

type onlyMember struct {
	io.Reader
	io.Closer // of the archive's copy
}

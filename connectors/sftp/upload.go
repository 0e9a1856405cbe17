package sftp

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/pkg/sftp"

	"stevedore/connectors/errcode"
)

// A file is written under a hidden name in its own folder, and renamed once it is whole.
// The name of an upload is that hidden name and the file's version, by which it is known again after the rename.

func splitUpload(remote, upload string) (temporary, version string) {
	name, version, _ := strings.Cut(upload, " ")
	return path.Join(path.Dir(remote), name), version
}

func (s *store) Upload(ctx context.Context, path string, contents *io.SectionReader) (string, error) {
	return s.upload(ctx, path, contents)
}

func (s *store) upload(ctx context.Context, target string, contents io.Reader) (upload string, err error) {
	if strings.HasSuffix(target, "/") {
		return "", errcode.FileUnwritable.Errorf("%s is a folder; add a file name", target)
	}

	name := ".tmp-" + rand.Text()
	source := &uploadSource{ctx: ctx, contents: contents}
	err = s.do(ctx, writing, target, func(files *session, remote string) error {
		if info, err := files.Stat(remote); err == nil && info.IsDir() {
			return errcode.FileUnwritable.Errorf("%s is a folder; add a file name", target)
		}

		temporary := path.Join(path.Dir(remote), name)
		info, err := s.write(files, temporary, source)
		if err != nil {
			_ = files.Remove(temporary) // if this fails too, the name is one that wildcards pass over
			return err
		}
		upload = name + " " + versionOf(info)
		return nil
	})
	if source.err != nil {
		return "", source.err
	}
	if errcode.ConnectionLost.Is(err) {
		_, _ = s.Abandon(ctx, target, name) // with a new connection, if there can be one
	}
	return upload, err
}

func (s *store) write(files *session, temporary string, source *uploadSource) (fs.FileInfo, error) {
	if err := files.MkdirAll(path.Dir(temporary)); err != nil {
		return nil, err
	}

	// Servers in front of object stores refuse a file that is opened for reading too, as the library's Create does.
	file, err := files.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return nil, err
	}

	if s.settings.isSerial {
		_, err = file.ReadFrom(source)
	} else {
		_, err = file.ReadFromWithConcurrency(source, 0)
	}
	if _, canSync := files.HasExtension("fsync@openssh.com"); err == nil && canSync {
		err = file.Sync()
	}
	if closeErr := file.Close(); err == nil {
		err = closeErr
	}
	if err = errors.Join(source.err, err); err != nil {
		return nil, err
	}

	info, err := files.Stat(temporary)
	if err == nil && info.Size() != source.size {
		err = errcode.FileUnwritable.Errorf("the server kept %d of %d bytes; check its free space", info.Size(), source.size)
	}
	return info, err
}

// uploadSource keeps its reader's error, which the library would take for the end if it were io.ErrUnexpectedEOF.
type uploadSource struct {
	ctx      context.Context
	contents io.Reader
	size     int64
	err      error
}

func (u *uploadSource) Read(p []byte) (int, error) {
	u.err = u.ctx.Err()
	if u.err != nil {
		return 0, u.err
	}

	n, err := u.contents.Read(p)
	u.size += int64(n)
	if !errors.Is(err, io.EOF) {
		u.err = err
	}
	return n, err
}

// Publish tries once more on a new connection, since the upload may have been waiting through a long load.
func (s *store) Publish(ctx context.Context, target, upload string) error {
	publish := func(files *session, remote string) error {
		temporary, _ := splitUpload(remote, upload)
		_, err := files.Stat(temporary)
		if errors.Is(err, fs.ErrNotExist) { // it has been renamed already
			_, err = files.Stat(remote)
			return err
		}
		if err != nil {
			return err
		}
		return replace(files, temporary, remote)
	}

	err := s.do(ctx, writing, target, publish)
	if errcode.ConnectionLost.Is(err) {
		err = s.do(ctx, writing, target, publish)
	}
	return err
}

// replace takes two steps on a server that lacks OpenSSH's extension. The path is missing between them, and never holds a part.
func replace(files *session, from, to string) error {
	if _, hasExtension := files.HasExtension("posix-rename@openssh.com"); hasExtension {
		return files.PosixRename(from, to)
	}
	if err := files.Remove(to); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return files.Rename(from, to)
}

func (s *store) Abandon(ctx context.Context, target, upload string) (published bool, err error) {
	err = s.do(ctx, deleting, target, func(files *session, remote string) error {
		temporary, version := splitUpload(remote, upload)
		err := files.Remove(temporary)
		if !errors.Is(err, fs.ErrNotExist) {
			return err
		}

		info, err := files.Stat(remote)
		published = err == nil && versionOf(info) == version
		if published || err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return errcode.CommitUnknown.Errorf("%s may have been put in place, and taken away since", target)
	})
	return published, err
}

func (s *store) Put(ctx context.Context, target string, contents io.Reader) error {
	upload, err := s.upload(ctx, target, contents)
	if err != nil {
		return err
	}

	err = s.Publish(context.WithoutCancel(ctx), target, upload)
	if err != nil {
		_, _ = s.Abandon(ctx, target, upload) // the first error says more
	}
	return err
}

func (s *store) Create(ctx context.Context, target string, contents io.Reader) error {
	upload, err := s.upload(ctx, target, contents)
	if err != nil {
		return err
	}

	return s.do(context.WithoutCancel(ctx), writing, target, func(files *session, remote string) error {
		temporary, _ := splitUpload(remote, upload)
		err := renameIfFree(files, temporary, remote, target)
		if err != nil {
			_ = files.Remove(temporary) // the first error says more
		}
		return err
	})
}

func (s *store) Rename(ctx context.Context, from, to string) error {
	remoteFrom, err := remotePath(from)
	if err != nil {
		return err
	}

	return s.do(ctx, writing, to, func(files *session, remoteTo string) error {
		if err := files.MkdirAll(path.Dir(remoteTo)); err != nil {
			return err
		}

		err := renameIfFree(files, remoteFrom, remoteTo, to)
		if _, isRefusal := errors.AsType[*sftp.StatusError](err); isRefusal { // as between two disks
			return errors.ErrUnsupported
		}
		return err
	})
}

// renameIfFree looks first, since not every server refuses a path that is taken, and those that do give no reason.
func renameIfFree(files *session, from, to, shown string) error {
	_, err := files.Lstat(to)
	if errors.Is(err, fs.ErrNotExist) {
		return files.Rename(from, to)
	}
	if err != nil {
		return err
	}
	return errcode.FileExists.Errorf("%s exists already", shown)
}

func (s *store) Delete(ctx context.Context, paths []string) error {
	for _, target := range paths {
		err := s.do(ctx, deleting, target, func(files *session, remote string) error { return files.Remove(remote) })
		if err != nil && !errcode.FileNotFound.Is(err) {
			return err
		}
	}
	return nil
}

package sftp

import (
	"context"
	"io"

	"github.com/pkg/sftp"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

// Open reads ahead on a goroutine, since WriteTo is the library's only way to keep many requests on their way.
func (s *store) Open(ctx context.Context, object connectors.Object, offset int64) (io.ReadCloser, error) {
	contents, sink := io.Pipe()
	opened := make(chan error, 1)
	go func() {
		isOpen := false
		err := s.do(ctx, reading, object.Path, func(files *session, remote string) error {
			file, err := files.Open(remote)
			if err != nil {
				return err
			}
			defer file.Close()

			if err := checkVersion(file, object); err != nil {
				return err
			}
			isOpen = true
			opened <- nil
			return download(ctx, sink, file, object, offset)
		})
		if !isOpen {
			opened <- err
		}
		_ = sink.CloseWithError(err) // it cannot fail
	}()

	if err := <-opened; err != nil {
		return nil, err
	}
	return contents, nil
}

func download(ctx context.Context, sink *io.PipeWriter, file *sftp.File, object connectors.Object, offset int64) error {
	defer context.AfterFunc(ctx, func() { _ = sink.CloseWithError(ctx.Err()) })()
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return err
	}

	copied, err := file.WriteTo(sink)
	if err != nil {
		return err
	}

	// This also tells a connection that broke from the end of the file.
	if err := checkVersion(file, object); err != nil {
		return err
	}
	if offset+copied != object.Size {
		return errcode.FileUnreadable.Errorf("the server gave %d of the %d bytes of %s; give the connection transfers=serial",
			offset+copied, object.Size, object.Path)
	}
	return nil
}

func checkVersion(file *sftp.File, object connectors.Object) error {
	info, err := file.Stat()
	if err != nil || versionOf(info) == object.Version {
		return err
	}
	return errcode.FileChanged.Errorf(
		"%s changed while it was being read, so its rows may be of two versions; run again once the file is complete", object.Path)
}

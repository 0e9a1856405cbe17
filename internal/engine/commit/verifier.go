package commit

import (
	"context"
	"os"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/atomicfile"
	"stevedore/internal/engine/connect"
	"stevedore/internal/engine/history"
)

// Verifier asks databases, disks and stores about the parts of a commit that was cut off.
type Verifier struct{ opener *connect.Opener }

// NewVerifier returns a verifier that opens connections of its own, whatever the mode of the run that asks.
func NewVerifier(host connect.Host) Verifier {
	return Verifier{opener: connect.NewOpener(host, connect.Options{})}
}

// ErrCannotTell is the error of a part whose outcome nobody can know.
var ErrCannotTell = errcode.CommitUnknown.Errorf("the run ended during a commit, and its target cannot tell whether it took effect")

// Committed asks a database whether one of its transactions committed.
func (v Verifier) Committed(ctx context.Context, transaction history.PendingTransaction) (bool, error) {
	if transaction.ID == "" {
		return false, ErrCannotTell
	}

	database, err := v.opener.Database(ctx, transaction.Connection)
	if err != nil {
		return false, err
	}

	if transaction.Guard != nil {
		return fence(ctx, database, transaction)
	}

	session, err := database.Open(ctx, true)
	if err != nil {
		return false, err
	}
	defer session.Close()

	if verifier, ok := session.(connectors.CommitVerifier); ok {
		return verifier.Committed(ctx, transaction.ID)
	}

	return false, ErrCannotTell
}

// publish makes an output visible, unless it is already, or a later run has written a newer one.
func (v Verifier) publish(ctx context.Context, file history.PendingFile) error {
	if file.Upload != "" {
		return v.useUploader(ctx, file, func(uploader connectors.Uploader) error { return uploader.Publish(ctx, file.To, file.Upload) })
	}

	temporary, missing := os.Stat(file.From)
	if missing != nil {
		return nil
	}
	if present, err := os.Stat(file.To); err == nil && present.ModTime().After(temporary.ModTime()) {
		return os.Remove(file.From)
	}
	return atomicfile.Move(file.From, file.To)
}

// Withdraw removes an output that is not visible, and tells whether it had become so.
func (v Verifier) Withdraw(ctx context.Context, file history.PendingFile) (wasVisible bool, err error) {
	if file.Upload != "" {
		err := v.useUploader(ctx, file, func(uploader connectors.Uploader) (err error) {
			wasVisible, err = uploader.Abandon(ctx, file.To, file.Upload)
			return err
		})
		return wasVisible, err
	}

	if os.Remove(file.From) == nil {
		return false, nil
	}
	if present, err := os.Stat(file.To); err == nil && present.ModTime().Equal(file.Written) {
		return true, nil
	}

	return false, ErrCannotTell
}

func (v Verifier) useUploader(ctx context.Context, file history.PendingFile, use func(connectors.Uploader) error) error {
	store, err := v.opener.OpenStore(ctx, file.Connection, file.To)
	if err != nil {
		return err
	}
	defer connect.CloseStore(store)

	uploader, ok := store.(connectors.Uploader)
	if !ok {
		return ErrCannotTell
	}
	return use(uploader)
}

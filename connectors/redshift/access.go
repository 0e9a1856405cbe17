package redshift

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/secret"
)

// This file is what COPY and UNLOAD have in common.

// newFolder returns an unused folder in a store that the server can reach.
func newFolder(store connectors.Store) (connectors.TransferStore, string, error) {
	transferStore, ok := store.(connectors.TransferStore)
	if !ok {
		return nil, "", errcode.InvalidProperty.Errorf("Redshift can exchange files only with S3")
	}
	folder, err := transferStore.Folder()
	return transferStore, folder + uniqueName("stevedore-") + "/", err
}

// cleanUpTime bounds the deleting of such a folder, which goes on after a cancel.
const cleanUpTime = time.Minute

func warnOfLeftFiles(log func(slog.Level, string), folder string, cause error) {
	log(slog.LevelWarn, fmt.Sprintf("staged files may be left in %s: %v", folder, cause))
}

// access returns the clauses that let the server reach the store.
func (q quoting) access(access connectors.StoreCredentials) string {
	region := " REGION " + q.quote(access.Region)
	switch {
	case strings.EqualFold(access.Role, "default"):
		return "IAM_ROLE default" + region
	case access.Role != "":
		return "IAM_ROLE " + q.quote(access.Role) + region
	}
	keys := "ACCESS_KEY_ID " + q.quote(access.KeyID) + " SECRET_ACCESS_KEY " + q.quote(access.Secret)
	if access.Token != "" {
		keys += " SESSION_TOKEN " + q.quote(access.Token)
	}
	return keys + region
}

// sendWithKeys runs a command that may hold keys, which the server would quote in its refusal.
func (c *conn) sendWithKeys(ctx context.Context, command string) error {
	c.notices = nil
	err := c.Wire.Exec(ctx, command).Close()
	if refusal, refused := errors.AsType[*pgconn.PgError](err); refused {
		keys := secret.NewKeyRedactor(command)
		for _, text := range []*string{&refusal.Message, &refusal.Detail, &refusal.Hint, &refusal.Where} {
			*text = keys.Redact(*text)
		}
	}
	return err
}

// adviseOnExpiry says what to do about temporary keys that expired during a command.
func adviseOnExpiry(err error) error {
	if err == nil || !strings.Contains(err.Error(), "ExpiredToken") {
		return err
	}
	return fmt.Errorf("%w; the temporary keys ran out before Redshift had finished, so set the S3 connection's iam_role", err)
}

var (
	loadedCount   = regexp.MustCompile(`(\d+) record\(s\) loaded successfully`)
	unloadedCount = regexp.MustCompile(`(\d+) record\(s\) unloaded successfully`)
)

// rowsMoved counts the rows of the latest COPY or UNLOAD, whose tag has no count.
// The notice is sure to be about that command, while the function may miss one that ran on a concurrency-scaling cluster.
func (c *conn) rowsMoved(ctx context.Context, notice *regexp.Regexp, function string) (int64, error) {
	if counted := notice.FindStringSubmatch(strings.Join(c.notices, "\n")); counted != nil {
		return strconv.ParseInt(counted[1], 10, 64)
	}
	return c.number(ctx, "SELECT "+function)
}

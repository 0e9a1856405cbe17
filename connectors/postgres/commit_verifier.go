package postgres

import (
	"context"
	"strings"
	"time"

	"stevedore/connectors/errcode"
)

// A crash can give a transaction's id to another, so TransactionID adds the time when the server started.
const serverStart = "extract(epoch FROM pg_postmaster_start_time())"

func (m monitor) TransactionID(ctx context.Context, _ string) (string, error) {
	ids, err := m.List(ctx, "SELECT txid_current_if_assigned() || ' ' || "+serverStart)
	if err != nil {
		return "", err
	}
	return ids[0], nil
}

func (m monitor) Committed(ctx context.Context, transactionID string) (bool, error) {
	id, start, _ := strings.Cut(transactionID, " ")
	const timeout, pause = 10 * time.Second, 50 * time.Millisecond
	for waited := time.Duration(0); waited < timeout; waited += pause {
		rows, err := m.Rows(ctx, "SELECT CASE WHEN $1::bigint < txid_current() THEN txid_status($1::bigint) END, "+serverStart+"::text", id)
		if err != nil {
			return false, err
		}

		status := rows[0][0]
		restarted := rows[0][1] != start
		switch {
		case status == "aborted" && !restarted, status == "committed" && !restarted:
			return status == "committed", nil
		case status != "in progress" || restarted:
			return false, errcode.CommitUnknown.Errorf(
				"the run ended during a commit, and the server has restarted or forgotten the transaction since")
		}

		time.Sleep(pause) // the server has yet to notice that its client is gone
	}

	return false, errcode.CommitUnknown.Errorf("the run ended during a commit, and its transaction %s is still open on the server", id)
}

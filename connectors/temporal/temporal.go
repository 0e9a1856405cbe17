// Package temporal shares numbered tasks among workers through a Temporal server, which does the queueing, the heartbeats and the retries.
//
// A batch is a workflow, and each of its tasks an activity. The server's history has only their numbers, and counts of rows.
package temporal

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

// Driver returns the driver of temporal:// URLs.
func Driver() connectors.Driver {
	return connectors.Driver{
		Kind: "temporal", Title: "Temporal (workers)", DefaultPort: defaultPort, Options: options,
		Labels:       connectors.Labels{Database: "Namespace", User: connectors.Unused, Password: "API key"},
		Capabilities: []connectors.Capability{connectors.SharesWork},
		OpenService:  open,
	}
}

// queue is one task queue of one namespace.
type queue struct {
	settings
	client client.Client
	log    *warnings
}

var _ connectors.WorkQueue = (*queue)(nil)

const requestTimeout = 10 * time.Second

// open sends nothing, so that a run can collect what is in the store while the server is down.
func open(_ context.Context, endpoint connectors.Endpoint) (connectors.Service, error) {
	s, err := parseURL(endpoint.URL)
	if err != nil {
		return nil, err
	}

	q := &queue{settings: s, log: &warnings{}}
	clientOptions := client.Options{
		HostPort: s.server, Namespace: s.namespace, Logger: q.log, Identity: "stevedore",
		ConnectionOptions: client.ConnectionOptions{TLS: s.tls, TLSDisabled: s.tls == nil},
	}
	if s.apiKey != "" {
		clientOptions.Credentials = client.NewAPIKeyStaticCredentials(s.apiKey)
	}

	q.client, err = client.NewLazyClient(clientOptions)
	if err != nil {
		return nil, q.explain(err)
	}
	return q, nil
}

// explain gives an error its kind. It returns nil for nil.
func (q *queue) explain(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}

	if _, isMissing := errors.AsType[*serviceerror.NamespaceNotFound](err); isMissing {
		return errcode.LoginFailed.Errorf("Temporal at %s has no namespace %q", q.server, q.namespace)
	}
	_, isDenied := errors.AsType[*serviceerror.PermissionDenied](err)
	if isDenied || status.Code(err) == codes.Unauthenticated {
		return errcode.LoginFailed.Errorf("Temporal at %s refused the API key or the certificate: %w", q.server, err)
	}
	return errcode.Unreachable.Errorf("cannot use Temporal at %s: %w", q.server, err)
}

func (q *queue) Close() error {
	q.client.Close()
	return nil
}

func (q *queue) Store() (path, connection string) { return q.store, q.storeConnection }

func (q *queue) Check(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err := q.client.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: q.namespace})
	if err != nil {
		return "", q.explain(err)
	}

	workers, err := q.countWorkers(ctx)
	return fmt.Sprintf("Temporal at %s; workers on the queue %s: %d", q.server, q.name, workers), err
}

func (q *queue) HasWorkers(ctx context.Context) (bool, error) {
	count, err := q.countWorkers(ctx)
	return count > 0, err
}

// countWorkers leaves out those that have not asked for a task lately. A request lasts a minute if no task comes.
func (q *queue) countWorkers(ctx context.Context) (count int, err error) {
	described, err := q.client.DescribeTaskQueue(ctx, q.name, enums.TASK_QUEUE_TYPE_WORKFLOW)
	for _, poller := range described.GetPollers() {
		if time.Since(poller.GetLastAccessTime().AsTime()) < 70*time.Second {
			count++
		}
	}
	return count, q.explain(err)
}

func (q *queue) Start(ctx context.Context, batch connectors.WorkBatch) error {
	if _, err := q.Check(ctx); err != nil { // the SDK would try again for a minute
		return err
	}

	start := client.StartWorkflowOptions{
		ID: batch.ID, TaskQueue: q.name, WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE,
		WorkflowTaskTimeout: min(q.takeOver, 10*time.Second), WorkflowExecutionErrorWhenAlreadyStarted: true,
	}

	_, err := q.client.ExecuteWorkflow(ctx, start, workflowName, progress{Batch: batch, TakeOver: q.takeOver})
	if _, isStarted := errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err); isStarted {
		return nil
	}
	return q.explain(err)
}

func (q *queue) State(ctx context.Context, batchID string) (state connectors.BatchState, err error) {
	description, err := q.client.DescribeWorkflow(ctx, batchID, "")
	if err != nil && unlessEnded(err) == nil {
		return connectors.BatchState{HasEnded: true, Failure: "Temporal no longer has the workflow " + batchID + "; resume the run"}, nil
	}
	if err != nil {
		return state, q.explain(err)
	}

	described := description.RawResponse
	for _, pending := range described.GetPendingActivities() {
		isStarted := pending.GetState() != enums.PENDING_ACTIVITY_STATE_SCHEDULED
		if isStarted && pending.GetLastWorkerIdentity() != "" {
			task := connectors.RunningTask{Worker: pending.GetLastWorkerIdentity()}
			_ = converter.GetDefaultDataConverter().FromPayloads(pending.GetHeartbeatDetails(), &task.Rows) // it may have sent none yet
			state.Running = append(state.Running, task)
		}
	}

	switch described.GetWorkflowExecutionInfo().GetStatus() {
	case enums.WORKFLOW_EXECUTION_STATUS_RUNNING, enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW:
		return state, nil
	case enums.WORKFLOW_EXECUTION_STATUS_COMPLETED:
		return connectors.BatchState{HasEnded: true}, nil
	}

	state = connectors.BatchState{HasEnded: true, Failure: "the workflow " + batchID + " was stopped in Temporal"}
	if failure, ok := errors.AsType[*temporal.ApplicationError](q.client.GetWorkflow(ctx, batchID, "").Get(ctx, nil)); ok {
		state.Failure = failure.Message()
	}
	return state, nil
}

func (q *queue) Cancel(ctx context.Context, batchID string) error {
	return q.explain(unlessEnded(q.client.CancelWorkflow(ctx, batchID, "")))
}

func (q *queue) Abandon(ctx context.Context, batchID string) error {
	return q.explain(unlessEnded(q.client.TerminateWorkflow(ctx, batchID, "", "its run has ended")))
}

func unlessEnded(err error) error {
	if _, hasEnded := errors.AsType[*serviceerror.NotFound](err); hasEnded {
		return nil
	}
	return err
}

package api

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
)

// Connection errors. A run is not affected, and continues when the server or a worker is back.
var (
	ErrNoServer = errors.New("the Temporal server does not answer")
	ErrNoWorker = errors.New("no worker is polling the task queue " + TaskQueue)
)

// requestLimit bounds one request to the server. The SDK allows a request half of its context's time.
const requestLimit = 2 * 6 * time.Second

// Client starts and follows Slipway's workflows. Set its fields before its first use.
type Client struct {
	// StartedBy is recorded on each run, retry, rollback and cancel.
	// It is a label, not a proof. The default is user@host.
	StartedBy string
	// Patience is how long a query, or the work of a read-only workflow, may wait for a worker before its call fails
	// with ErrNoWorker. It fails sooner if no worker has polled lately.
	Patience time.Duration

	temporal client.Client
}

// NewClient wraps a Temporal client, which stays the caller's to close.
func NewClient(temporal client.Client) *Client {
	return &Client{StartedBy: localUser(), Patience: 8 * time.Second, temporal: temporal}
}

// Apply starts a run that makes the cloud match the spec.
func (c *Client) Apply(ctx context.Context, in ApplyInput) (*Run, error) {
	return c.Start(ctx, WorkflowApply, in)
}

// Destroy starts a run that removes every resource that has the cluster's marks.
func (c *Client) Destroy(ctx context.Context, in DestroyInput) (*Run, error) {
	return c.Start(ctx, WorkflowDestroy, in)
}

// Adopt starts a run that marks an existing cluster as Slipway's.
func (c *Client) Adopt(ctx context.Context, in MarksInput) (*Run, error) {
	return c.Start(ctx, WorkflowAdopt, in)
}

// Release starts a run that removes Slipway's marks from a cluster.
func (c *Client) Release(ctx context.Context, in MarksInput) (*Run, error) {
	return c.Start(ctx, WorkflowRelease, in)
}

// Plan returns what a writing workflow would do.
func (c *Client) Plan(ctx context.Context, in PlanInput) (Plan, error) {
	return Call[Plan](ctx, c, WorkflowPlan, in)
}

// Outputs returns a cluster's URLs and IDs.
func (c *Client) Outputs(ctx context.Context, in Input) (Outputs, error) {
	return Call[Outputs](ctx, c, WorkflowOutputs, in)
}

// Platform returns a cluster's platform.json.
func (c *Client) Platform(ctx context.Context, in Input) (Platform, error) {
	return Call[Platform](ctx, c, WorkflowPlatform, in)
}

// Versions returns the OpenShift versions that the spec's region offers.
func (c *Client) Versions(ctx context.Context, in Input) (Versions, error) {
	return Call[Versions](ctx, c, WorkflowVersions, in)
}

// Permissions returns the least that each command needs for the spec.
func (c *Client) Permissions(ctx context.Context, in Input) (Permissions, error) {
	return Call[Permissions](ctx, c, WorkflowPermissions, in)
}

// List returns the clusters of a subscription that have Slipway's marks.
func (c *Client) List(ctx context.Context, in ListInput) (Clusters, error) {
	return Call[Clusters](ctx, c, WorkflowList, in)
}

// WorkerInfo asks a worker about itself, and for the target of a spec.
func (c *Client) WorkerInfo(ctx context.Context, in WorkerInfoInput) (WorkerInfo, error) {
	info, err := Call[WorkerInfo](ctx, c, WorkflowWorkerInfo, in)
	if err == nil && in.Spec.Body != nil && info.Target == nil {
		err = fmt.Errorf("the worker (version %s) did not say which cluster the spec names", info.Version)
	}
	return info, err
}

// Check fails within seconds, with ErrNoServer or ErrNoWorker, unless a run started now would make progress.
func (c *Client) Check(ctx context.Context) error {
	_, err := c.WorkerInfo(ctx, WorkerInfoInput{})
	return err
}

// request makes one bounded request, and reports an unreachable server as ErrNoServer.
func request[T any](ctx context.Context, send func(context.Context) (T, error)) (T, error) {
	bounded, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	reply, err := send(bounded)
	switch {
	case err != nil && ctx.Err() != nil:
		err = ctx.Err()
	case unanswered(err):
		err = fmt.Errorf("%w: %w", ErrNoServer, err)
	}
	return reply, err
}

// command is request, for one with no reply.
func command(ctx context.Context, send func(context.Context) error) error {
	_, err := request(ctx, func(ctx context.Context) (struct{}, error) { return struct{}{}, send(ctx) })
	return err
}

func unanswered(err error) bool {
	return is[*serviceerror.Unavailable](err) || is[*serviceerror.DeadlineExceeded](err) ||
		is[*serviceerror.Canceled](err) || errors.Is(err, context.DeadlineExceeded)
}

func is[E error](err error) bool {
	var found E
	return errors.As(err, &found)
}

func localUser() string {
	name := "unknown"
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	if host, err := os.Hostname(); err == nil {
		name += "@" + host
	}
	return name
}

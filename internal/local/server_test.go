package local_test

import (
	"context"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nexus-rpc/sdk-go/nexus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	nexuspb "go.temporal.io/api/nexus/v1"
	"go.temporal.io/api/operatorservice/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/temporalnexus"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/internal/connect"
	"github.com/slipway/slipway/internal/local"
	"github.com/slipway/slipway/internal/local/loopback"
)

const (
	queue = "test"
	polls = 20
)

func greet(_ workflow.Context, name string) (string, error) { return "hello " + name, nil }

func awaitSignal(ctx workflow.Context) (text string, _ error) {
	workflow.GetSignalChannel(ctx, "go").Receive(ctx, &text)
	return text, nil
}

func poll(ctx context.Context) error {
	if activity.GetInfo(ctx).Attempt == polls {
		return nil
	}
	return temporal.NewApplicationErrorWithOptions("pending", "",
		temporal.ApplicationErrorOptions{NextRetryDelay: 50 * time.Millisecond})
}

func wait(ctx workflow.Context) error {
	return workflow.ExecuteActivity(workflow.WithStartToCloseTimeout(ctx, time.Minute), poll).Get(ctx, nil)
}

func callNexus(ctx workflow.Context) (greeting string, err error) {
	err = workflow.NewNexusClient("greeter", "greetings").ExecuteOperation(ctx, "greet", "nexus",
		workflow.NexusOperationOptions{}).Get(ctx, &greeting)
	return greeting, err
}

// start runs a server and a worker until stop is called or the test ends.
func start(t *testing.T, dir string) (c client.Client, stop func()) {
	t.Helper()
	server, err := local.StartServer(local.ServerOptions{Dir: dir})
	require.NoError(t, err)
	c, err = connect.Dial(t.Context(), server.ClientOptions(), slog.New(slog.DiscardHandler))
	require.NoError(t, err)

	w := worker.New(c, queue, worker.Options{})
	w.RegisterWorkflow(greet)
	w.RegisterWorkflow(awaitSignal)
	w.RegisterWorkflow(wait)
	w.RegisterWorkflow(callNexus)
	w.RegisterActivity(poll)
	service := nexus.NewService("greetings")
	service.MustRegister(temporalnexus.NewWorkflowRunOperation("greet", greet,
		func(_ context.Context, _ string, o nexus.StartOperationOptions) (client.StartWorkflowOptions, error) {
			return client.StartWorkflowOptions{ID: o.RequestID}, nil
		}))
	w.RegisterNexusService(service)
	require.NoError(t, w.Start())

	stop = func() {
		w.Stop()
		c.Close()
		assert.NoError(t, server.Stop())
	}
	t.Cleanup(stop)
	return c, stop
}

func testContext(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func TestFeatures(t *testing.T) {
	ctx := testContext(t)
	c, _ := start(t, t.TempDir())

	t.Run("retention", func(t *testing.T) {
		described, err := c.WorkflowService().DescribeNamespace(ctx,
			&workflowservice.DescribeNamespaceRequest{Namespace: local.Namespace})
		require.NoError(t, err)
		assert.Equal(t, 30*24*time.Hour, described.GetConfig().GetWorkflowExecutionRetentionTtl().AsDuration())
	})

	t.Run("short retry delays", func(t *testing.T) {
		run, err := c.ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: queue}, wait)
		require.NoError(t, err)
		require.NoError(t, run.Get(ctx, nil))
		described, err := c.DescribeWorkflowExecution(ctx, run.GetID(), run.GetRunID())
		require.NoError(t, err)
		assert.Less(t, described.GetWorkflowExecutionInfo().GetExecutionDuration().AsDuration(), polls*time.Second*3/4,
			"with the server's defaults each poll takes a second")
	})

	t.Run("a wait for a result soon looks again", func(t *testing.T) {
		run, err := c.ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: queue}, awaitSignal)
		require.NoError(t, err)
		began := time.Now()
		page, err := c.WorkflowService().GetWorkflowExecutionHistory(ctx,
			&workflowservice.GetWorkflowExecutionHistoryRequest{
				Namespace: local.Namespace, Execution: &common.WorkflowExecution{WorkflowId: run.GetID()},
				WaitNewEvent: true, HistoryEventFilterType: enums.HISTORY_EVENT_FILTER_TYPE_CLOSE_EVENT,
			})
		require.NoError(t, err)
		assert.Empty(t, page.GetHistory().GetEvents())
		assert.Less(t, time.Since(began), 15*time.Second, "with the server's defaults it waits for 20 s")
	})

	t.Run("schedules", func(t *testing.T) {
		schedule, err := c.ScheduleClient().Create(ctx, client.ScheduleOptions{
			ID:     "often",
			Spec:   client.ScheduleSpec{Intervals: []client.ScheduleIntervalSpec{{Every: time.Second}}},
			Action: &client.ScheduleWorkflowAction{Workflow: greet, Args: []any{"schedule"}, TaskQueue: queue},
		})
		require.NoError(t, err)
		require.Eventually(t, func() bool {
			described, err := schedule.Describe(ctx)
			return err == nil && described.Info.NumActions > 0
		}, time.Minute, 100*time.Millisecond)
		require.NoError(t, schedule.Delete(ctx))
	})

	t.Run("nexus", func(t *testing.T) {
		_, err := c.OperatorService().CreateNexusEndpoint(ctx, &operatorservice.CreateNexusEndpointRequest{
			Spec: &nexuspb.EndpointSpec{
				Name: "greeter",
				Target: &nexuspb.EndpointTarget{Variant: &nexuspb.EndpointTarget_Worker_{
					Worker: &nexuspb.EndpointTarget_Worker{Namespace: local.Namespace, TaskQueue: queue},
				}},
			},
		})
		require.NoError(t, err)
		run, err := c.ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: queue}, callNexus)
		require.NoError(t, err)
		var greeting string
		require.NoError(t, run.Get(ctx, &greeting))
		assert.Equal(t, "hello nexus", greeting)
	})
}

func TestRestart(t *testing.T) {
	ctx := testContext(t)
	dir := filepath.Join(t.TempDir(), "a folder? #1 %20")
	c, stop := start(t, dir)
	_, err := c.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: "long", TaskQueue: queue}, awaitSignal)
	require.NoError(t, err)
	stop()

	c, stop = start(t, dir)
	require.NoError(t, c.SignalWorkflow(ctx, "long", "", "go", "resumed"))
	var text string
	require.NoError(t, c.GetWorkflow(ctx, "long", "").Get(ctx, &text))
	assert.Equal(t, "resumed", text, "a run goes on under a new server, on other ports")
	stop()

	require.NoError(t, os.Remove(filepath.Join(dir, "temporal.db")))
	c, _ = start(t, dir)
	_, err = c.DescribeWorkflowExecution(ctx, "long", "")
	assert.ErrorAs(t, err, new(*serviceerror.NotFound), "a deleted database is gone, though its log was left")
}

func TestBusyPort(t *testing.T) {
	taken, err := net.Listen("tcp", loopback.Address(0))
	require.NoError(t, err)
	defer func() { assert.NoError(t, taken.Close()) }()

	_, err = local.StartServer(local.ServerOptions{Dir: t.TempDir(), Port: taken.Addr().(*net.TCPAddr).Port})
	require.ErrorIs(t, err, loopback.ErrBusy)
	assert.ErrorContains(t, err, taken.Addr().String())
}

func TestDamagedDatabase(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "temporal.db")
	require.NoError(t, os.WriteFile(file, []byte("this is not a database, and it is long enough to show it"), 0o600))

	_, err := local.StartServer(local.ServerOptions{Dir: dir})
	assert.ErrorContains(t, err, file)
	assert.ErrorContains(t, err, "move it away")
}

package worker

import (
	"context"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	sdkworker "go.temporal.io/sdk/worker"
	"google.golang.org/grpc"

	"github.com/slipway/slipway/api"
)

// staleBacklog answers in place of a server. Its sticky queue gives out one task, says that more wait, and has none.
type staleBacklog struct {
	reported atomic.Bool
	// sharedPolls counts the polls of the queue that all workers share, since that task.
	sharedPolls atomic.Int32
}

func (s *staleBacklog) answer(
	ctx context.Context, _ string, request, reply any, _ *grpc.ClientConn, _ grpc.UnaryInvoker, _ ...grpc.CallOption,
) error {
	switch request := request.(type) {
	case *workflowservice.PollWorkflowTaskQueueRequest:
		if request.GetTaskQueue().GetKind() == enums.TASK_QUEUE_KIND_NORMAL {
			if s.reported.Load() {
				s.sharedPolls.Add(1)
			}
			time.Sleep(time.Millisecond)
		} else if task, ok := reply.(*workflowservice.PollWorkflowTaskQueueResponse); ok && !s.reported.Swap(true) {
			task.TaskToken, task.BacklogCountHint = []byte("task"), 5
		} else {
			<-ctx.Done()
		}
	case *workflowservice.PollActivityTaskQueueRequest:
		<-ctx.Done()
	}
	return ctx.Err()
}

func TestAWorkerKeepsPollingForNewRunsAfterAStickyBacklog(t *testing.T) {
	server := &staleBacklog{}
	c, err := client.NewLazyClient(client.Options{
		Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler)),
		ConnectionOptions: client.ConnectionOptions{
			DialOptions: []grpc.DialOption{grpc.WithChainUnaryInterceptor(server.answer)},
		},
	})
	require.NoError(t, err)
	defer c.Close()
	w := sdkworker.New(c, api.TaskQueue, Options())
	require.NoError(t, w.Start())
	defer w.Stop()

	assert.Eventually(t, func() bool { return server.sharedPolls.Load() > 100 }, 30*time.Second, 10*time.Millisecond)
}

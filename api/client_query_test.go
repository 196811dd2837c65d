package api

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
)

// busyWorker answers no query before a given time.
type busyWorker struct {
	chainServer
	until time.Time
}

func (w *busyWorker) QueryWorkflow(ctx context.Context, _, _, _ string, _ ...any) (converter.EncodedValue, error) {
	if time.Now().Before(w.until) {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	payloads, err := converter.GetDefaultDataConverter().ToPayloads(Progress{Phase: PhaseFinished})
	return client.NewValue(payloads), err
}

func TestAQueryWaitsForABusyWorkerAsLongAsTheClientHasPatience(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &busyWorker{until: time.Now().Add(time.Minute)}
		server.add("a", "a", enums.WORKFLOW_EXECUTION_STATUS_COMPLETED)
		c := NewClient(server)
		run, err := c.AttachRun(t.Context(), RunRef{WorkflowID: "long"})
		require.NoError(t, err)
		_, err = run.Progress(t.Context())
		require.ErrorIs(t, err, ErrNoWorker)

		c.Patience = 2 * time.Minute
		progress, err := run.Progress(t.Context())
		require.NoError(t, err)
		assert.Equal(t, PhaseFinished, progress.Phase)
	})
}

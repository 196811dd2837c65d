package driver_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slipway/slipway/internal/driver"
)

func TestAnAttemptOutlivesTheCancellationOfItsActivity(t *testing.T) {
	activityCtx, cancel := context.WithCancel(t.Context())
	ctx, stop := driver.Heartbeat(activityCtx)
	cancel()
	assert.NoError(t, ctx.Err())
	stop()
	assert.Error(t, ctx.Err())
}

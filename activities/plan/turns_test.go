package plan

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/driver"
)

func TestPlansTakeTurnsInEachSubscription(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var all turns
		fleet := driver.WithPriority(t.Context(), api.PriorityBulk)
		take := func(ctx context.Context, subscription string) (done func(), waited time.Duration) {
			began := time.Now()
			done, err := all.take(ctx, api.Target{Subscription: subscription})
			require.NoError(t, err)
			return done, time.Since(began)
		}
		var done func()
		for range plansAtOnce {
			done, _ = take(fleet, "busy")
		}

		_, waited := take(fleet, "other")
		assert.Zero(t, waited, "another subscription")
		_, waited = take(t.Context(), "busy")
		assert.Zero(t, waited, "a person's plan")

		time.AfterFunc(time.Second, done)
		_, waited = take(fleet, "busy")
		assert.Equal(t, time.Second, waited)

		_, err := all.take(fleet, api.Target{Subscription: "busy"})
		var fault *driver.Fault
		require.ErrorAs(t, err, &fault)
		assert.Same(t, fault, failFast.Apply(fault, time.Hour, 100), "the wait never counts toward a failure")
	})
}

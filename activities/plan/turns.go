package plan

import (
	"context"
	"sync"
	"time"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/driver"
)

const (
	// bulkPlans is enough to use all of a subscription's rate limits.
	bulkPlans = 4
	// turnWait leaves a plan most of its attempt.
	turnWait = 45 * time.Second
)

// turns lets only a few of a fleet's plans read one subscription at a time. They share its rate limits, so of a
// hundred side by side each would run out of time, and lose all that it had read.
type turns struct{ subscriptions sync.Map }

// take waits for a turn, which done gives back. A plan that a person waits for needs none.
func (t *turns) take(ctx context.Context, target api.Target) (done func(), err error) {
	if !driver.IsBulk(ctx) {
		return func() {}, nil
	}
	where := api.Target{Cloud: target.Cloud, Subscription: target.Subscription}
	stored, _ := t.subscriptions.LoadOrStore(where, make(chan struct{}, bulkPlans))
	reading := stored.(chan struct{})
	select {
	case reading <- struct{}{}:
		return func() { <-reading }, nil
	case <-time.After(turnWait):
		return nil, &driver.Fault{
			Class: driver.Unavailable, After: time.Second, Message: "waiting for the other plans of its subscription",
		}
	}
}

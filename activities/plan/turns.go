package plan

import (
	"context"
	"sync"
	"time"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/driver"
)

const (
	// plansAtOnce is enough to use all of a subscription's rate limits.
	plansAtOnce = 4
	// turnWait leaves a plan most of its attempt.
	turnWait = 45 * time.Second
)

// turns lets only a few plans read one subscription at a time. They share its rate limits, so of a hundred side by
// side each would run out of time, and lose all that it had read.
type turns struct{ queues sync.Map }

// queue keeps a fleet's plans apart from those that a person waits for.
type queue struct {
	cloud, subscription string
	bulk                bool
}

// take waits for a turn, which done gives back.
func (t *turns) take(ctx context.Context, target api.Target) (done func(), err error) {
	stored, _ := t.queues.LoadOrStore(queue{target.Cloud, target.Subscription, driver.IsBulk(ctx)},
		make(chan struct{}, plansAtOnce))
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

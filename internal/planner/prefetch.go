package planner

import (
	"context"
	"sync"

	"github.com/slipway/slipway/internal/driver"
	"github.com/slipway/slipway/internal/protocol"
)

// prefetch begins all the reads that the plan is expected to make, so that they need not wait for discovery to name
// them one after another. The plan then shares their answers, errors too. Stop abandons those that it never asked for.
// A fleet gains nothing by it, since rate limits set its pace.
func (p Planner) prefetch(ctx context.Context, request protocol.Request) (stop func()) {
	if p.Expected == nil || !driver.SharesReads(ctx) || driver.IsBulk(ctx) {
		return func() {}
	}
	guess := &planBuilder{request: request, handlers: p.handlers(), desired: p.Expected(request)}
	ctx, cancel := context.WithCancel(ctx)
	var reads sync.WaitGroup
	reads.Go(func() { _, _ = guess.inspect(ctx, guess.desired.Wanted, driver.Handler.Observe) })
	for _, t := range guess.searchedTypes() {
		reads.Go(func() { // what one list finds need not wait for the slowest list
			found, _ := guess.handlers[t].Find(ctx, request.Run)
			_, _ = guess.inspect(ctx, unknown(found, guess.desired.Wanted), driver.Handler.Observe)
		})
	}
	return func() {
		cancel()
		reads.Wait()
	}
}

package driver

import (
	"context"
	"fmt"
	"time"

	"go.temporal.io/sdk/activity"
)

// failFastAttempts is how often an activity that fails fast is tried.
const failFastAttempts = 4

// RetryPolicy decides, for every activity, when a fault has lasted too long.
type RetryPolicy struct {
	// Patience is how long a Transient fault is retried.
	Patience time.Duration
	// FailFast gives an outage only a few attempts. It suits a run that has written nothing yet.
	FailFast bool
}

// Try runs one attempt of an activity that only reads, and returns what Apply makes of its error. Attempts that only
// waited, for a turn or a rate limit, are not among the few that FailFast allows.
func (p RetryPolicy) Try(ctx context.Context, classify Classifier, read func(context.Context) error) *Fault {
	state := previousAttempts(ctx)
	attemptCtx, stop := heartbeat(ctx, new(state))
	err := read(attemptCtx)
	stop()
	if err == nil {
		return nil
	}
	fault, lasted := classify.Classify(err), time.Since(activity.GetInfo(ctx).ScheduledTime)
	if p.expired(fault, lasted) {
		state.Failures++
		activity.RecordHeartbeat(ctx, state)
	}
	return p.Apply(fault, lasted, state.Failures)
}

// Apply returns the fault itself if it is final or is to be retried, and otherwise its Permanent form.
func (p RetryPolicy) Apply(fault *Fault, lasted time.Duration, attempt int32) *Fault {
	if !p.expired(fault, lasted) || p.FailFast && attempt < failFastAttempts {
		return fault
	}
	message := fmt.Sprintf("%s (gave up after %s)", fault.Message, lasted.Round(time.Second))
	return &Fault{Message: message, Cure: fault.Cure, Denied: fault.Denied}
}

func (p RetryPolicy) expired(fault *Fault, lasted time.Duration) bool {
	switch fault.Class {
	case Transient:
		return lasted > p.Patience
	case Unavailable:
		return p.FailFast && fault.After <= 0 // a service that names a delay is worth waiting for
	case Unanswered:
		return p.FailFast
	}
	return false
}

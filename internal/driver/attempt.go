package driver

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/saga"
)

const (
	firstPoll   = 50 * time.Millisecond
	longestPoll = 5 * time.Second
	// replicaLag is how long any service's replicas may disagree. One that is EventuallyConsistent gets Budgets.Lag.
	replicaLag = 10 * time.Second
)

// attemptState passes from one attempt of an activity to the next, as heartbeat details.
// A kill loses it, which the next attempt sees as a gap in Attempt.
type attemptState struct {
	Attempt int32 `json:"attempt"`
	// RefusedSince is when the present series of Transient faults began.
	RefusedSince time.Time `json:"refused_since,omitzero"`
	Unanswered   bool      `json:"unanswered,omitempty"`
	// Tried means that an attempt got as far as a write.
	Tried bool `json:"tried,omitempty"`
	// Failures counts the attempts of a read that count toward FailFast.
	Failures int32 `json:"failures,omitempty"`
}

func previousAttempts(ctx context.Context) attemptState {
	var m attemptState
	// Without details, the zero memory is right.
	_ = activity.GetHeartbeatDetails(ctx, &m)
	m.Unanswered = m.Unanswered || m.Attempt != activity.GetInfo(ctx).Attempt-1
	return m
}

// Heartbeat tells Temporal that the attempt is alive until stop is called. The
// context it returns ends only then, or at saga.AttemptTimeout. It ignores the
// activity's cancellation: an abandoned write could land after its undo, and the
// SDK also cancels an activity when a busy server is slow to take one heartbeat.
func Heartbeat(ctx context.Context) (_ context.Context, stop func()) { return heartbeat(ctx, nil) }

func heartbeat(ctx context.Context, details *attemptState) (context.Context, func()) {
	activityCtx := WithPriority(context.WithoutCancel(ctx), activity.GetInfo(ctx).Priority.PriorityKey)
	ctx, cancel := context.WithTimeout(withLease(activityCtx, details), saga.AttemptTimeout)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		ticker := time.NewTicker(saga.HeartbeatInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				activity.RecordHeartbeat(activityCtx, details)
			case <-ctx.Done():
				return
			}
		}
	}()
	return ctx, func() { cancel(); <-stopped }
}

// Waiting makes Temporal call the activity again, holding no worker slot in
// between. Without a delay from the service it polls often at first.
func Waiting(ctx context.Context, reason string, after time.Duration, details ...any) error {
	if after <= 0 {
		after = pollInterval(ctx)
	}
	return temporal.NewApplicationErrorWithOptions(reason, saga.ErrorWaiting, temporal.ApplicationErrorOptions{
		NextRetryDelay: after,
		Details:        details,
		Category:       temporal.ApplicationErrorCategoryBenign,
	})
}

// pollInterval is a quarter of the time that the activity has waited so far, within bounds.
func pollInterval(ctx context.Context) time.Duration {
	return min(max(time.Since(activity.GetInfo(ctx).ScheduledTime)/4, firstPoll), longestPoll)
}

// Temporal is the error with which an activity reports the fault: final, or a wait.
func (f *Fault) Temporal(ctx context.Context) error { return f.temporal(ctx, saga.Failure{}) }

func (f *Fault) temporal(ctx context.Context, failure saga.Failure) error {
	finding := api.Finding{Message: f.Message, Cure: f.Cure}
	failure.Finding = finding
	switch f.Class {
	case Permanent, Retained:
		return temporal.NewNonRetryableApplicationError(finding.String(), saga.ErrorStep, nil, failure)
	case AccessLost:
		return temporal.NewNonRetryableApplicationError(f.Message, saga.ErrorAccessLost, nil)
	case Transient:
		if !f.outage {
			return Waiting(ctx, f.Message, f.After)
		}
		return Waiting(ctx, f.Message, f.After, saga.WaitDetails{Unavailable: true})
	}
	if f.Throttled {
		return Waiting(ctx, "throttled: "+finding.String(), f.After, saga.WaitDetails{Throttled: true})
	}
	// Pacing and a lagging read name their delay, and are no outage.
	outage := f.Class == Unanswered || f.After <= 0
	return Waiting(ctx, finding.String(), f.After, saga.WaitDetails{Unavailable: outage})
}

// ReadsMayLag reports whether an activity must ask again before it takes for absent what was known to exist.
func ReadsMayLag(ctx context.Context, budgets saga.Budgets) bool {
	return time.Since(activity.GetInfo(ctx).ScheduledTime) < min(budgets.Lag, replicaLag)
}

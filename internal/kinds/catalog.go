package kinds

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/slipway/slipway/activities/expiry"
	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/driver"
	"github.com/slipway/slipway/internal/protocol"
	"github.com/slipway/slipway/internal/saga"
	"github.com/slipway/slipway/internal/spec"
)

// Catalog is the kinds that a worker serves.
type Catalog struct {
	Definitions []Definition
	Budgets     saga.Budgets
}

// Of returns the definition of a valid spec's kind.
func (c Catalog) Of(kind api.Kind) Definition {
	return c.Definitions[slices.IndexFunc(c.Definitions, func(d Definition) bool { return d.Kind == kind })]
}

// Expiries returns the driver of every kind's ttl.
func (c Catalog) Expiries() expiry.Driver {
	stores := expiry.Driver{}
	for _, kind := range c.Definitions {
		stores[kind.Kind] = kind.Expiry.Store
	}
	return stores
}

// Unsupported is the error of a kind that is asked for a saga or a report which it lacks.
func (d Definition) Unsupported() error {
	return &api.Error{
		Type:    api.InvalidInput,
		Message: fmt.Sprintf("this command does not apply to a cluster of kind %q", d.Kind),
	}
}

// Read makes an activity of a function that reads about one cluster. Until the run has written, it fails fast.
func Read[In, Out any, P protocol.RequestPointer[In]](
	c Catalog, do func(context.Context, Definition, In) (Out, error),
) func(context.Context, In) (Out, error) {
	return activityOf[In, Out, P](c, 0, do)
}

// Poll is Read for a call that the service may put off. A Transient fault is always retried.
func Poll[In, Out any, P protocol.RequestPointer[In]](
	c Catalog, do func(context.Context, Definition, In) (Out, error),
) func(context.Context, In) (Out, error) {
	return activityOf[In, Out, P](c, c.Budgets.Patience, do)
}

// activityOf signs in, and fills in the spec's defaults, before it calls do.
func activityOf[In, Out any, P protocol.RequestPointer[In]](
	c Catalog, leastPatience time.Duration, do func(context.Context, Definition, In) (Out, error),
) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (Out, error) {
		request := P(&in).Base()
		kind, policy := c.Of(request.Spec.Kind()), driver.RetryPolicy{Patience: leastPatience, FailFast: true}
		if request.WaitOutOutages {
			policy = driver.RetryPolicy{Patience: c.Budgets.Patience}
		}
		request.Given, request.Spec = request.Spec, spec.WithDefaults(request.Spec)
		return Attempt(ctx, kind, policy, func(ctx context.Context) (out Out, err error) {
			if request.Run.Target, err = kind.Cloud.SignIn(ctx, request.Run.Target); err != nil {
				return out, err
			}
			return do(ctx, kind, in)
		})
	}
}

// Attempt runs one attempt of an activity, and turns its error into an api.Error or a retry.
func Attempt[Out any](
	ctx context.Context, kind Definition, policy driver.RetryPolicy, do func(context.Context) (Out, error),
) (out Out, err error) {
	fault := policy.Try(ctx, kind.Classify, func(ctx context.Context) error {
		out, err = do(driver.WithSharedReads(ctx))
		return err
	})
	if fault == nil {
		return out, nil
	}
	if final, ok := errors.AsType[*api.Error](err); ok {
		return out, final.Temporal()
	}
	if fault.Class != driver.Permanent {
		return out, fault.Temporal(ctx)
	}
	return out, (&api.Error{
		Type: api.CloudError, Message: "cannot read the cloud",
		Findings: []api.Finding{{Message: fault.Message, Cure: fault.Cure}},
	}).Temporal()
}

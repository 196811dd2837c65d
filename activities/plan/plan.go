// Package plan holds the activities that name a cluster and plan its sagas.
package plan

import (
	"cmp"
	"context"
	"slices"

	"github.com/slipway/slipway/activities/access"
	"github.com/slipway/slipway/activities/schedule"
	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/driver"
	"github.com/slipway/slipway/internal/kinds"
	"github.com/slipway/slipway/internal/kinds/shared/schedules"
	"github.com/slipway/slipway/internal/planner"
	"github.com/slipway/slipway/internal/protocol"
	"github.com/slipway/slipway/internal/saga"
	"github.com/slipway/slipway/internal/secret"
	"github.com/slipway/slipway/internal/spec"
)

// Activities holds what the activities need.
type Activities struct {
	Kinds kinds.Catalog
	Keys  secret.Keyring
	// Local means that the Temporal server is a slipway-local.
	Local bool
	// ReadOnly means that the worker takes no admin credential.
	ReadOnly bool
	// Listed picks the kinds whose cloud a list is about.
	Listed func(context.Context, api.ListInput) func(api.Kind) bool

	turns *turns
}

// Register adds the activities.
func (a Activities) Register(registry protocol.Registry) {
	a.turns = &turns{}
	protocol.Identify.Register(registry, a.Identify)
	protocol.List.Register(registry, a.list)
	protocol.Export.Register(registry, a.export)
	protocol.PostApplySagas.Register(registry, a.postApplySagas)
	protocol.Plan.Register(registry, kinds.Read(a.Kinds, a.plan))
	protocol.PlanAhead.Register(registry, kinds.Read(a.Kinds, a.Ahead))
	protocol.CheckExpiry.Register(registry, kinds.Read(a.Kinds, a.checkExpiry))
	protocol.StopExpiry.Register(registry, stopExpiry)
	protocol.OtherRuns.Register(registry, kinds.Read(a.Kinds, a.otherRuns))
}

var failFast = driver.RetryPolicy{FailFast: true}

// Identify validates a spec, and names its cluster.
func (a Activities) Identify(ctx context.Context, in protocol.Identification) (api.Target, error) {
	depth := spec.Naming
	if in.Full {
		depth = spec.Full
	}
	decoded, findings := spec.Check(in.Spec, depth)
	if len(findings) > 0 {
		invalid := api.Error{Type: api.InvalidInput, Message: "the spec is not valid", Findings: findings}
		return api.Target{}, invalid.Temporal()
	}
	kind := a.Kinds.Of(decoded.Kind())
	return kinds.Attempt(ctx, kind, failFast, func(ctx context.Context) (api.Target, error) {
		return kind.Cloud.Locate(ctx, spec.Name(decoded))
	})
}

func (a Activities) list(ctx context.Context, in api.ListInput) (api.Clusters, error) {
	clusters := api.Clusters{Clusters: []api.ClusterSummary{}}
	listed := a.Listed(ctx, in)
	for _, kind := range a.Kinds.Definitions {
		if kind.List == nil || !listed(kind.Kind) {
			continue
		}
		found, err := kinds.Attempt(ctx, kind, failFast, func(ctx context.Context) ([]api.ClusterSummary, error) {
			where, err := kind.Cloud.Locate(ctx, api.Target{
				Kind: kind.Kind, Cloud: in.Cloud, Subscription: in.SubscriptionID,
			})
			if err != nil {
				return nil, err
			}
			clusters.Subscription = cmp.Or(clusters.Subscription, where.Subscription)
			return kind.List(ctx, where)
		})
		if err != nil {
			return clusters, err
		}
		clusters.Clusters = append(clusters.Clusters, found...)
	}
	return clusters, nil
}

func (a Activities) postApplySagas(_ context.Context, request protocol.Request) ([]saga.Name, error) {
	if list := a.Kinds.Of(request.Spec.Kind()).PostApplySagas; list != nil {
		request.Spec = spec.WithDefaults(request.Spec)
		return list(request), nil
	}
	return nil, nil
}

func (a Activities) plan(ctx context.Context, kind kinds.Definition, request protocol.Request) (saga.Plan, error) {
	if a.ReadOnly {
		request.Unreachable = takesNoCredential
	}
	done, err := a.turns.take(ctx, request.Run.Target)
	if err != nil {
		return saga.Plan{}, err
	}
	defer done()
	plan, err := a.planner(ctx, kind).Plan(ctx, request)
	if err != nil {
		return plan, err
	}
	plan.Later = a.later(kind, request, *plan.Later)
	// Destroy and release take nothing from the spec but the cluster's name.
	if request.Run.Saga == saga.Apply {
		plan.Digest, err = api.Digest(struct {
			Changes string
			Spec    api.Spec
		}{plan.Digest, spec.ForDigest(request.Given, request.Run.Target)})
	}
	return plan, err
}

func (a Activities) otherRuns(
	ctx context.Context, kind kinds.Definition, request protocol.Request,
) ([]api.Finding, error) {
	return a.planner(ctx, kind).OtherRuns(ctx, request)
}

// planner joins a kind to what every cluster has.
func (a Activities) planner(ctx context.Context, kind kinds.Definition) planner.Planner {
	var existing driver.Existing // the planner reads it first
	readExisting := func(ctx context.Context, request protocol.Request) (_ driver.Existing, err error) {
		existing, err = kind.Existing(ctx, request)
		return existing, err
	}
	desired := func(ctx context.Context, request protocol.Request) (desired planner.Desired, err error) {
		if request.Run.Saga == protocol.Extend {
			err = a.addExpiry(ctx, kind, request, existing, &desired)
			return desired, err
		}
		wants := kind.Sagas[request.Run.Saga]
		if wants == nil || request.Mode != protocol.Converge && !kind.Adoptable {
			return desired, kind.Unsupported()
		}
		if desired, err = wants(ctx, request); err != nil {
			return desired, err
		}
		if request.Options.CheckLaterSagas && !request.Preview && kind.Access != nil && a.Keys.PublicKey() == "" {
			desired.Add(planner.Findings{Refusals: access.ErrNoKey.Findings})
		}
		err = schedules.Add(&desired, request, schedules.Settings{
			PasswordLifetime: kind.PasswordLifetime, Local: a.Local,
		})
		if err == nil {
			err = a.addExpiry(ctx, kind, request, existing, &desired)
		}
		return desired, err
	}
	return planner.Planner{
		Drivers:     append(slices.Clip(kind.Drivers), schedule.Handler(), a.Kinds.Expiries().Handler()),
		Existing:    readExisting,
		Desired:     desired,
		Expected:    kind.Expected,
		Keys:        withTTLKey(kind.Keys),
		Preflight:   kind.Preflight,
		Budgets:     a.Kinds.Budgets,
		ReadsMayLag: driver.ReadsMayLag(ctx, a.Kinds.Budgets),
	}
}

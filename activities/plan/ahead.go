package plan

import (
	"context"
	"slices"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/kinds"
	"github.com/slipway/slipway/internal/planner"
	"github.com/slipway/slipway/internal/protocol"
	"github.com/slipway/slipway/internal/saga"
)

const takesNoCredential = "this worker is read-only, and takes no admin credential"

// later completes what a kind has said about the sagas that follow a plan. It is nil if none can.
func (a Activities) later(kind kinds.Definition, request protocol.Request, stages saga.Later) *saga.Later {
	first := request.Run.Saga == saga.Apply || request.Run.Saga == saga.Destroy && request.Mode == protocol.Release
	if !first {
		return nil
	}
	if stages.Names = LaterSagas(kind, request); len(stages.Names) == 0 {
		return nil
	}
	switch stages.NeedsAccess = kind.Access != nil; {
	case stages.Source != "":
	case stages.NeedsAccess && a.ReadOnly:
		stages.Source, stages.Reason = api.SourceUnknown, takesNoCredential
	default:
		stages.Source = api.SourceCluster
	}
	return &stages
}

// LaterSagas names the sagas that follow apply.
func LaterSagas(kind kinds.Definition, request protocol.Request) (names []string) {
	if kind.PostApplySagas != nil {
		for _, name := range kind.PostApplySagas(request) {
			names = append(names, string(name))
		}
	}
	return names
}

// Ahead plans the later sagas of a run before its first has written anything.
func (a Activities) Ahead(
	ctx context.Context, kind kinds.Definition, in protocol.With[protocol.Ahead],
) (whole api.Plan, err error) {
	request, ahead, p := in.Request, &in.Options, a.planner(ctx, kind)
	request.Ahead, request.Options = ahead, protocol.SagaOptions{RemoveDropped: ahead.RemoveDropped}
	if ahead.Drift && ahead.Source == api.SourceCluster {
		if ahead.Names, err = reached(ctx, p, request); err != nil {
			return whole, err
		}
	}
	stages := ahead.LaterStages
	whole.Later, stages.Names = &stages, []string{}
	names := ahead.Names
	if ahead.Jump && kind.Sagas[protocol.JumpAccess] != nil {
		names = slices.Concat([]string{string(protocol.JumpAccess)}, names)
	}
	var digests []string
	for _, name := range names {
		request.Run.Saga = saga.Name(name)
		plan, err := planAhead(ctx, kind, p, request)
		if err != nil {
			return whole, err
		}
		if len(plan.Steps) > 0 || slices.Contains(ahead.Names, name) {
			stages.Names = append(stages.Names, name)
		}
		for _, step := range plan.Steps {
			step.Stage = name
			whole.Changes, ahead.Pending = append(whole.Changes, step.Change), append(ahead.Pending, step.Address)
		}
		if slices.ContainsFunc(plan.Steps, saga.Step.Writes) {
			digests = append(digests, plan.Digest)
		}
		whole.Unchanged, whole.Warnings = whole.Unchanged+plan.Unchanged, append(whole.Warnings, plan.Warnings...)
	}
	switch {
	case ahead.Source == api.SourceUnknown:
		whole.Digest = protocol.UnknownDigest
	case len(digests) > 0:
		whole.Digest, err = api.Digest(digests)
	}
	return whole, err
}

func planAhead(
	ctx context.Context, kind kinds.Definition, p planner.Planner, request protocol.Request,
) (saga.Plan, error) {
	switch {
	case request.Ahead.Source == api.SourceCluster:
		return p.Plan(ctx, request)
	case kind.Outline == nil:
		return saga.Plan{}, nil
	}
	desired, err := kind.Outline(ctx, request)
	if err != nil {
		return saga.Plan{}, err
	}
	return p.Outline(ctx, request, desired)
}

// reached lists the later sagas up to the last that has ever run. A team that stops at apply has no drift in the rest.
func reached(ctx context.Context, p planner.Planner, request protocol.Request) ([]string, error) {
	names := request.Ahead.Names
	for i, name := range slices.Backward(names) {
		request.Run.Saga = saga.Name(name)
		if ran, err := p.HasRun(ctx, request); ran || err != nil {
			return names[:i+1], err
		}
	}
	return nil, nil
}

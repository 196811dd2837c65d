package workflows

import (
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/protocol"
	"github.com/slipway/slipway/internal/saga"
)

var upJob = job{saga: saga.Apply, options: protocol.SagaOptions{CheckLaterSagas: true}, whole: true}

// up takes a spec all the way to a cluster that people can sign in to. Each
// of its sagas commits alone, so a failed bootstrap never removes the cluster.
func up(ctx workflow.Context, s *session, in api.ApplyInput) (api.Result, error) {
	for approval := in.Approval; ; approval = *s.amended {
		e, err := s.applyAndPostApply(ctx, approval)
		switch {
		case err != nil:
			return api.Result{}, err
		// A retry after apply brought a new spec, which the sagas before it have not seen.
		case s.amended != nil && workflow.GetVersion(ctx, "apply-an-amended-spec", workflow.DefaultVersion, 1) == 1:
		case e == nil:
			return s.resultWithOutputs(ctx), nil
		default:
			return s.resultWithSync(ctx, e), nil
		}
	}
}

// applyAndPostApply runs apply and the sagas that follow it. The access is nil if none has needed it.
func (s *session) applyAndPostApply(ctx workflow.Context, approval api.Approval) (*clusterAccess, error) {
	if err := s.applyAndRequestCredential(ctx, upJob.approved(approval)); err != nil {
		return nil, err
	}
	// A run whose first plan did not look ahead has no approval to remove anybody's access.
	options := protocol.SagaOptions{RemoveDropped: s.later != nil}
	s.amended = nil
	sagas, err := s.postApplySagas(ctx, protocol.Converge)
	if s.later == nil { // an older worker made the first plan, and its `up` did not wait for a playbook
		sagas = slices.DeleteFunc(sagas, func(name saga.Name) bool { return name == protocol.Playbook })
	}
	if err != nil || len(sagas) == 0 {
		return nil, err
	}
	var e *clusterAccess
	if s.later == nil || s.later.NeedsAccess {
		if e, err = s.connect(ctx); err != nil {
			return nil, err
		}
	}
	jobs := make([]job, len(sagas))
	for i, name := range sagas {
		if jobs[i] = (job{saga: name, options: options, approval: api.Approval{AllowDelete: s.mayDelete}}); e != nil {
			jobs[i] = e.withAccess(jobs[i])
		}
	}
	return e, s.runStages(ctx, jobs)
}

// applyAndRequestCredential runs apply. As soon as that has made the cluster, it asks for the later sagas' credential.
func (s *session) applyAndRequestCredential(ctx workflow.Context, apply job) error {
	t, requesting := s.begin(ctx, apply), false
	early, stop := workflow.WithCancel(ctx)
	workflow.Go(early, func(ctx workflow.Context) {
		canIssue := func() bool { return s.later != nil && t.Finished(s.later.AccessAfter) }
		if workflow.Await(ctx, canIssue) != nil || ctx.Err() != nil ||
			workflow.GetVersion(ctx, "early-credential", workflow.DefaultVersion, 1) != 1 {
			return
		}
		requesting = true
		// After a failure there is none to spare, so the later sagas ask again, and report what they are told.
		s.spareCredential, _ = s.newCredential(ctx, true)
		requesting = false
	})
	failure := s.attempt(ctx, t)
	if failure == nil {
		_ = workflow.Await(ctx, func() bool { return !requesting }) // the next activity reports a cancel
	}
	stop()
	return s.conclude(ctx, t, failure)
}

package workflows

import (
	"encoding/json"

	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/saga"
)

// Up takes a spec all the way to a cluster that people can sign in to. Each
// of its sagas commits alone, so a failed bootstrap never removes the cluster.
func Up(ctx workflow.Context, raw json.RawMessage) (api.Result, error) {
	return locked(ctx, raw, wholeSpec, func(s *session, in api.ApplyInput) (api.Result, error) {
		apply := applyJob().approved(in.Approval)
		apply.options = encode(saga.Scope{Followed: true})
		if err := s.run(ctx, apply); err != nil {
			return api.Result{}, err
		}
		followers, err := s.followers(ctx)
		if err != nil || len(followers) == 0 {
			return s.resultWithOutputs(ctx), err
		}
		e, err := s.enter(ctx)
		if err != nil {
			return api.Result{}, err
		}
		for _, name := range followers {
			if err := s.run(ctx, e.admit(job{saga: name, depth: wholeSpec})); err != nil {
				return api.Result{}, err
			}
		}
		return s.resultWithSync(ctx, e), nil
	})
}

package workflows

import (
	"encoding/json"

	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/saga"
)

// Apply makes the cloud match a spec.
func Apply(ctx workflow.Context, raw json.RawMessage) (api.Result, error) {
	return locked(ctx, raw, wholeSpec, func(s *session, in api.ApplyInput) (api.Result, error) {
		if err := s.run(ctx, applyJob().approved(in.Approval)); err != nil {
			return api.Result{}, err
		}
		return s.resultWithOutputs(ctx), nil
	})
}

func applyJob() job { return job{saga: saga.Apply, depth: wholeSpec} }

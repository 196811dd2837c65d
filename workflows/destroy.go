package workflows

import (
	"encoding/json"

	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/saga"
)

// Destroy removes all that bears a cluster's marks, whatever its spec now lists. It only goes forward.
func Destroy(ctx workflow.Context, raw json.RawMessage) (api.Result, error) {
	return locked(ctx, raw, nameOnly, func(s *session, in api.DestroyInput) (api.Result, error) {
		err := s.run(ctx, destroyJob().approved(api.Approval{AllowDelete: true, ExpectPlan: in.ExpectPlan}))
		return s.result, err
	})
}

func destroyJob() job { return job{saga: saga.Destroy, depth: nameOnly} }

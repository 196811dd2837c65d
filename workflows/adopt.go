package workflows

import (
	"encoding/json"

	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/saga"
)

// Adopt takes over a cluster that something else built, by writing marks and nothing else.
func Adopt(ctx workflow.Context, raw json.RawMessage) (api.Result, error) {
	return locked(ctx, raw, wholeSpec, func(s *session, in api.MarksInput) (api.Result, error) {
		err := s.run(ctx, adoptJob().approved(api.Approval{ExpectPlan: in.ExpectPlan}))
		return s.result, err
	})
}

// Release takes a cluster's marks off, and leaves it running.
func Release(ctx workflow.Context, raw json.RawMessage) (api.Result, error) {
	return locked(ctx, raw, nameOnly, func(s *session, in api.MarksInput) (api.Result, error) {
		err := s.run(ctx, releaseJob().approved(api.Approval{ExpectPlan: in.ExpectPlan}))
		return s.result, err
	})
}

// Adoption covers what apply would make, and release what destroy would remove.
func adoptJob() job   { return job{saga: saga.Apply, mode: saga.Adopt, depth: wholeSpec} }
func releaseJob() job { return job{saga: saga.Destroy, mode: saga.Release, depth: nameOnly} }

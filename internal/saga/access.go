package saga

import (
	"errors"
	"fmt"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/api"
)

// maxRenewals stops a cluster that accepts no credential from being asked for ever.
const maxRenewals = 3

// WithAccess calls do, and calls it again with a new Run.Access if the old one has expired or was revoked.
func (r *Runner) WithAccess(ctx workflow.Context, do func(Run) error) error {
	for renewals := 0; ; renewals++ {
		run := r.Run
		err := do(run)
		lost, ok := errors.AsType[*temporal.ApplicationError](err)
		if !ok || lost.Type() != ErrorAccessLost || r.Renew == nil {
			return err
		}
		if renewals == maxRenewals {
			return fmt.Errorf("the cluster refused %d fresh credentials: %s", maxRenewals, lost.Message())
		}
		if err := r.renew(ctx, run.Access); err != nil {
			return err
		}
	}
}

// renew replaces a stale credential once, however many steps found it so.
func (r *Runner) renew(ctx workflow.Context, stale api.Sealed) error {
	if err := workflow.Await(ctx, func() bool { return !r.renewing }); err != nil || r.Run.Access != stale {
		return err
	}
	r.renewing = true
	defer func() { r.renewing = false }()
	access, err := r.Renew(ctx)
	if err == nil {
		r.Run.Access = access
	}
	return err
}

package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/sim"
)

// mustFinish wants the run to succeed, with exactly one of everything.
func (t *matrixRun) mustFinish(run *api.Run) {
	result, err := t.outcome(run)
	require.NoError(t.t, err)
	t.mustBeWhole(result)
}

func (t *matrixRun) mustBeWhole(result api.Result) {
	if t.destroys() {
		t.mustHaveListed(result.Retained, t.foreign)
	}
	assert.Equal(t.t, t.clean.countByType, t.countByType())
	assert.Empty(t.t, t.pending(), "the run succeeded, and a new plan has changes")
}

// mustBeWholeOrSaySo lets a run that could not see something succeed without it, if it says so.
// The next run must then make up for that.
func (t *matrixRun) mustBeWholeOrSaySo(result api.Result) {
	if t.destroys() {
		t.mustHaveListed(result.Retained, t.foreign)
	}
	pending := t.pending()
	if len(pending) == 0 && maps.Equal(t.clean.countByType, t.countByType()) {
		return
	}
	require.NotZero(t.t, len(result.Warnings)+len(result.Retained),
		"the run succeeded without a warning, and left %v to do, and %v for %v", pending,
		t.countByType(), t.clean.countByType)
	said := fmt.Sprint(result.Warnings, result.Retained)
	for _, change := range pending {
		// A search that was denied cannot name what it would have found.
		named := strings.Contains(said, change.Step) || strings.Contains(said, change.Address) ||
			change.Action == api.ActionDelete && strings.Contains(said, kindOfStep(change.Step))
		assert.True(t.t, named, "the run succeeded, and did not say that it skipped %s: %s", change.Step, said)
	}
	t.mustFinish(t.begin())
}

// pending is what an apply would still change. The other workflows are judged by the countByType alone.
func (t *matrixRun) pending() []api.Change {
	if t.workflowType != api.WorkflowApply {
		return nil
	}
	return t.plan(t.input.Base().Spec).Changes
}

// mustBeRefused wants a failure of one of some types, before any change.
func (t *matrixRun) mustBeRefused(err error, types ...api.ErrorType) {
	require.Empty(t.t, abridge(changed(t.before, t.sim.Inventory())), "it was not refused; the run said: %v", err)
	failure := t.typed(err)
	assert.Contains(t.t, types, failure.Type, failure)
	assert.Equal(t.t, api.Untouched, failure.Outcome)
}

// mustBeTrue wants the outcome that the plan calls for, and a cloud that agrees with it.
func (t *matrixRun) mustBeTrue(run *api.Run, failure *api.Error) {
	progress, err := run.Progress(t.ctx)
	require.NoError(t.t, err)
	committed := startedIrreversible(progress) || t.delivered(run)
	require.Contains(t.t, t.dueOutcomes(progress, committed), failure.Outcome, failure)
	now := t.sim.Inventory()
	switch {
	case failure.Outcome == api.Untouched, failure.Outcome == api.RolledBack && !t.mayRetain && !t.undoMayFail:
		assert.Empty(t.t, changed(t.before, now), failure)
	case failure.Outcome == api.Kept:
	case t.destroys():
		t.mustHaveListed(failure.Leftovers, t.foreign)
	case committed:
		// Only removals were left to do.
		for _, change := range progress.Plans[len(progress.Plans)-1].Changes {
			removal := []api.Leftover{{Step: change.Step, Address: change.Address}}
			if change.Action == api.ActionDelete && slices.ContainsFunc(now, isObjectOf(removal[0])) {
				assert.Contains(t.t, steps(failure.Leftovers), change.Step, "still there, and not listed")
			}
		}
	default:
		assert.Empty(t.t, describe("-", without(live(t.before), live(now)), nil), "a rollback deleted what was there")
		t.mustHaveListed(failure.Leftovers, slices.Concat(t.before, t.foreign))
	}
	if failure.Outcome == api.Incomplete {
		assert.NotEmpty(t.t, failure.Leftovers, failure)
	}
}

// dueOutcomes go by how far the run got in its plans.
func (t *matrixRun) dueOutcomes(progress api.Progress, committed bool) []api.Outcome {
	started := slices.ContainsFunc(progress.Steps, hasStarted)
	switch {
	case committed:
		return []api.Outcome{api.Kept, api.Incomplete}
	case !started:
		return []api.Outcome{api.Untouched}
	case t.undoMayFail:
		return []api.Outcome{api.RolledBack, api.Incomplete}
	}
	return []api.Outcome{api.RolledBack}
}

// delivered reports whether a rotation has put its new credentials in use, which it never undoes.
func (t *matrixRun) delivered(run *api.Run) bool {
	if t.workflowType != api.WorkflowRotateCredentials {
		return false
	}
	delivery, err := run.Delivery(t.ctx)
	require.NoError(t.t, err)
	return delivery != nil
}

func hasStarted(line api.StepProgress) bool { return !line.Started.IsZero() || !line.Ended.IsZero() }

// startedIrreversible reports whether a step that its plan calls irreversible has started.
func startedIrreversible(progress api.Progress) bool {
	irreversible := map[string]bool{}
	for _, plan := range progress.Plans {
		for _, change := range plan.Changes {
			irreversible[change.Step] = change.Irreversible
		}
	}
	return slices.ContainsFunc(progress.Steps, func(line api.StepProgress) bool {
		return irreversible[line.Step] && hasStarted(line)
	})
}

// mustHaveListed wants a leftover for each object that is not as in a baseline.
func (t *matrixRun) mustHaveListed(leftovers []api.Leftover, baseline []sim.Object) {
	missing := unlisted(leftovers, baseline, t.sim.Inventory())
	assert.Empty(t.t, abridge(describe("+", missing, nil)), "there, and not among %v", leftovers)
}

// mustRecover wants the cure for a failure to work: to run it again, or to destroy what is left.
func (t *matrixRun) mustRecover(failure *api.Error) {
	switch {
	case t.t.Failed():
	case failure.Outcome == api.Kept, failure.Outcome == api.Incomplete && t.destroys():
		t.mustFinish(t.begin())
	case len(failure.Leftovers) > 0 && len(changed(t.before, t.sim.Inventory())) > 0:
		t.stopSigningIn() // destroy revokes a credential before its holder has gone
		t.destroy(t.input.Base().Spec)
		assert.Empty(t.t, changed(t.foreign, t.sim.Inventory()))
	}
}

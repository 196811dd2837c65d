package saga

import (
	"encoding/json"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/api"
)

// Runner executes the plans of one saga, and can undo them all. A saga has
// more than one plan when it is held and retried.
type Runner struct {
	Run Run
	// Renew gets a new Run.Access. It is nil for a saga that needs none.
	Renew func(workflow.Context) (api.Sealed, error)

	budgets  Budgets
	parallel int
	lines    []*api.StepProgress
	// started holds every step that has started, in order: a step is recorded for undo before it runs.
	started []*task
	// settling holds the steps that wait for a write which got no answer.
	settling  []string
	overrides overrides
	committed bool
	renewing  bool
	calls     int
}

// Report is how a plan, or a rollback, ended.
type Report struct {
	Failures []api.Finding
	Warnings []api.Finding
	// Retained was not removed, on purpose.
	Retained []api.Leftover
	// Leftovers should have been removed or restored, and was not.
	Leftovers []api.Leftover
}

// Complete reports whether nothing failed and nothing is left over.
func (r Report) Complete() bool { return len(r.Failures) == 0 && len(r.Leftovers) == 0 }

// Committed reports whether an irreversible step has started, after which there is no rollback.
func (r *Runner) Committed() bool { return r.committed }

// Started reports whether any step has started.
func (r *Runner) Started() bool { return r.committed || len(r.started) > 0 }

// WouldDelete reports whether a rollback would delete anything.
func (r *Runner) WouldDelete() bool { return slices.ContainsFunc(r.started, (*task).undoneByDelete) }

// Finished reports whether a step has made or changed the resource at an address.
func (r *Runner) Finished(address string) bool {
	return slices.ContainsFunc(r.started, func(t *task) bool {
		return t.line.State == api.StepDone && t.step.Address == address
	})
}

// OnlyWaiting reports whether every step is done, but for waits whose first read has found that they must go on.
func (r *Runner) OnlyWaiting() bool {
	waiting := 0
	for _, t := range r.started {
		if t.line.Wait && t.line.State == api.StepRunning && t.polling {
			waiting++
		}
	}
	unfinished := 0
	for _, line := range r.lines {
		if line.State != api.StepDone {
			unfinished++
		}
	}
	return waiting > 0 && waiting == unfinished
}

// Progress is a copy of every step's line.
func (r *Runner) Progress() []api.StepProgress {
	lines := make([]api.StepProgress, len(r.lines))
	for i, line := range r.lines {
		lines[i] = *line
	}
	return lines
}

// Milestone is a step's state, without any text for people. Workflow code
// may act on a change to it, and so it never gains a field.
type Milestone struct {
	Step           string
	Action         api.Action
	State          api.StepState
	Needs          []string
	Started, Ended time.Time
	Settling       bool
}

// Milestones has one entry for each line of Progress.
func (r *Runner) Milestones() []Milestone {
	milestones := make([]Milestone, len(r.lines))
	for i, line := range r.lines {
		milestones[i] = Milestone{
			Step: line.Step, Action: line.Action, State: line.State, Needs: line.Needs,
			Started: line.Started, Ended: line.Ended, Settling: slices.Contains(r.settling, line.Step),
		}
	}
	return milestones
}

// Execute runs a plan in three stages: what can be undone, then upgrades and
// all that waits for them, then removals. It stops at the first failure of a
// stage that makes things, or when ctx is cancelled, and leaves no write in flight.
func (r *Runner) Execute(ctx workflow.Context, plan Plan) Report {
	r.budgets, r.parallel = plan.Budgets, plan.Parallel
	// A step that an earlier plan never reached is in this one, or is not wanted any more.
	r.lines = slices.DeleteFunc(r.lines, func(line *api.StepProgress) bool { return line.State == api.StepPending })
	var reversible, irreversible, removals []*task
	late := map[string]bool{}
	for _, step := range plan.Steps { // in dependency order
		t := &task{step: step, line: r.lineFor(step), wanted: []json.RawMessage{step.Want}}
		switch {
		case step.Action == api.ActionDelete:
			removals = append(removals, t)
		case step.Irreversible || slices.ContainsFunc(t.line.Needs, func(id string) bool { return late[id] }):
			late[t.id()] = true
			irreversible = append(irreversible, t)
		default:
			reversible = append(reversible, t)
		}
	}
	for _, stage := range [][]*task{reversible, irreversible} {
		if failures := r.createAndUpdate(ctx, stage); len(failures) > 0 || ctx.Err() != nil {
			return Report{Failures: failures}
		}
	}
	report := r.remove(ctx, removals)
	report.Retained = append(report.Retained, plan.Retained...)
	report.Warnings = r.overrides.warnings()
	for _, t := range slices.Concat(reversible, irreversible) {
		if t.skipped != "" {
			report.Warnings = append(report.Warnings, api.Finding{
				Subject: t.id(), Message: t.skipped, Cure: "Apply again from where it can be read.",
			})
		}
	}
	return report
}

func (r *Runner) createAndUpdate(ctx workflow.Context, tasks []*task) (failures []api.Finding) {
	ctx, stop := workflow.WithCancel(ctx)
	defer stop()
	walk(ctx, forwards(tasks), r.parallel, func(ctx workflow.Context, t *task) bool {
		r.committed = r.committed || t.step.Irreversible
		t = r.recordForUndo(t)
		t.begin(ctx, api.StepRunning)
		err := r.perform(ctx, t)
		failure, refused := Failure{}, false
		if err != nil {
			failure, refused = failureOf(err)
		}
		switch {
		case err == nil:
			t.end(ctx, api.StepDone, t.skipped)
		case !refused && (temporal.IsCanceledError(err) || ctx.Err() != nil):
			t.end(ctx, api.StepStopped, "")
		default:
			t.end(ctx, api.StepFailed, failure.Message)
			failure.Subject = t.id()
			failures = append(failures, failure.Finding)
			stop()
		}
		return err == nil
	})
	return failures
}

func (r *Runner) perform(ctx workflow.Context, t *task) error {
	call := Call[json.RawMessage]{
		Want: t.step.Want, Goal: VerbEnsure,
		Upgrade: t.step.Irreversible, Existed: t.step.Action == api.ActionUpdate, IfDenied: t.step.IfDenied,
	}
	switch t.step.Action {
	case api.ActionAdopt:
		call.Goal, call.Mark = VerbMark, new(r.Run.Mark())
	case api.ActionRelease:
		call.Goal = VerbMark
	case api.ActionReplace:
		// A working resource goes as in any removal, and a failed one as in an undo.
		removal := Call[json.RawMessage]{Want: t.step.Want, Goal: VerbDelete, Existed: t.step.Irreversible}
		if !t.step.Irreversible {
			removal.Undo = &Undo{Replacing: true}
		}
		if _, err := r.runUntilDone(ctx, t, removal); err != nil {
			return err
		}
	}
	if _, err := r.runUntilDone(ctx, t, call); err != nil || !t.unanswered || !t.step.NonIdempotentCreate {
		return err
	}
	// The create that got no answer may have made a second one: look again once it has had time to land.
	if err := r.settle(ctx, t); err != nil {
		return err
	}
	_, err := r.runUntilDone(ctx, t, call)
	return err
}

// recordForUndo records a step for rollback. One that a retry plans again keeps the
// before-image of its first try, which is what the run must restore.
func (r *Runner) recordForUndo(t *task) *task {
	i := slices.IndexFunc(r.started, func(earlier *task) bool { return earlier.id() == t.id() })
	if i < 0 {
		r.started = append(r.started, t)
		return t
	}
	first := r.started[i]
	if first.untouched {
		r.started[i] = t
		return t
	}
	t.step.Before, t.step.Recovers, t.step.NoUndo = first.step.Before, first.step.Recovers, first.step.NoUndo
	t.step.Mark, t.wanted, t.tried = first.step.Mark, slices.Concat(first.wanted, t.wanted), true
	t.step.Needs = append(t.step.Needs, first.step.Needs...)
	t.step.Within = max(t.step.Within, first.step.Within)
	t.writtenAt, t.unanswered = first.writtenAt, first.unanswered
	r.started[i] = t
	return t
}

func (r *Runner) lineFor(step Step) *api.StepProgress {
	fresh := step.Pending(r.Run.Saga)
	for _, line := range r.lines {
		if line.Step == step.Step {
			*line = fresh
			return line
		}
	}
	r.lines = append(r.lines, &fresh)
	return &fresh
}

func (t *task) begin(ctx workflow.Context, state api.StepState) {
	*t.line = api.StepProgress{
		Saga: t.line.Saga, Step: t.line.Step, Action: t.line.Action, Wait: t.line.Wait, Needs: t.line.Needs,
		State: state, Started: workflow.Now(ctx),
	}
}

func (t *task) end(ctx workflow.Context, state api.StepState, detail string) {
	t.line.State, t.line.Ended, t.line.Detail = state, workflow.Now(ctx), detail
}

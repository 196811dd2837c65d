package workflows

import (
	"cmp"
	"fmt"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/protocol"
	"github.com/slipway/slipway/internal/saga"
)

// job is one saga to run under the lock.
type job struct {
	saga     saga.Name
	mode     protocol.Mode
	options  protocol.SagaOptions
	approval api.Approval
	// whole means that the approval also covers the sagas that follow, which are planned before this one writes.
	whole bool
	// access gets the saga a credential for the cluster. It is nil if the saga needs none.
	access func(workflow.Context) (api.Sealed, error)
}

func (j job) approved(approval api.Approval) job {
	j.approval = approval
	return j
}

// session is a workflow's time under a cluster's lock, in which it runs one or more sagas.
type session struct {
	input    api.Input
	depth    Depth
	progress api.Progress
	runners  []*saga.Runner
	result   api.Result
	// amended is the approval that came with the last new spec of a retry.
	amended *api.Approval
	// refusals counts the decisions that the present hold has refused.
	refusals int
	// holds counts the times that the run has been held.
	holds int
	// delegateTerminated means that the delegate had no chance to report its own end.
	delegateTerminated bool
	// later is what the first saga's plan said of those that follow, and shown the approved plan if it read them.
	later *saga.Later
	shown *api.Plan
	// mayDelete is the first saga's approval of deletions, which covers the later ones too.
	mayDelete bool
	// spareCredential was issued for planning ahead, or early, and serves the next connection.
	spareCredential protocol.RouteRequest
}

// newSession also answers the query for its progress.
func newSession(ctx workflow.Context, depth Depth) (*session, error) {
	s := &session{
		depth:    depth,
		progress: api.Progress{Workflow: workflow.GetInfo(ctx).WorkflowType.Name, Phase: api.PhaseLocking},
		result:   api.Result{Changes: []api.Change{}},
	}
	return s, workflow.SetQueryHandler(ctx, api.QueryProgress, func() (api.Progress, error) {
		return s.snapshot(), nil
	})
}

// sagaRun is one saga's time in a session.
type sagaRun struct {
	*saga.Runner
	job
	// first is the request of its first plan, and baseline what that plan found.
	first    protocol.Request
	baseline *saga.Baseline
	// newCluster means that nothing of the cluster existed before it.
	newCluster bool
	// unreachable says why a saga whose plan asked for a credential has none.
	unreachable string
	// tried holds the changes that its failed attempts began.
	tried []triedChange
}

// run is the life of one saga: plan, run, and on a failure hold, roll back or keep. Each saga commits alone.
func (s *session) run(ctx workflow.Context, work job) error {
	t := s.begin(ctx, work)
	return s.conclude(ctx, t, s.attempt(ctx, t))
}

func (s *session) begin(ctx workflow.Context, work job) *sagaRun {
	t := s.newSagaRun(ctx, work)
	s.runners = append(s.runners, t.Runner)
	return t
}

// conclude takes a saga on from the end of its first attempt.
func (s *session) conclude(ctx workflow.Context, t *sagaRun, failure *api.Error) error {
	policy := cmp.Or(s.input.OnFailure, api.Rollback)
	for failure != nil && policy == api.Hold && t.Started() && ctx.Err() == nil {
		if policy = s.hold(ctx, t, failure); policy == api.Hold {
			s.shown = nil // a retry is a new decision
			failure = s.attempt(ctx, t)
		}
	}
	if failure == nil {
		return nil
	}
	if ctx.Err() != nil {
		failure.Type, failure.Message = api.Cancelled, fmt.Sprintf("%s was cancelled", t.saga)
	}
	return s.handleFailure(ctx, t, policy, failure)
}

func (s *session) newSagaRun(ctx workflow.Context, work job) *sagaRun {
	return &sagaRun{Runner: &saga.Runner{Run: s.runOf(ctx, work.saga), Renew: work.access}, job: work}
}

// attempt plans, checks the plan against what was approved, and executes it.
func (s *session) attempt(ctx workflow.Context, t *sagaRun) *api.Error {
	s.progress.Phase = api.PhasePlanning
	plan, err := s.plan(ctx, t)
	if err != nil {
		return asAPIError(err)
	}
	if t.baseline == nil {
		t.first, t.baseline, t.newCluster = s.request(t), plan.Baseline, plan.New
	}
	s.show(plan)
	reviewed, err := s.review(ctx, t, plan)
	if err != nil {
		return asAPIError(err)
	}
	if failure := unapproved(reviewed, t.approval); failure != nil {
		return failure
	}
	report, failure := s.execute(ctx, t, plan)
	changes := plan.Public().Changes
	for round := 0; failure == nil && plan.Confirm && ctx.Err() == nil; round++ {
		var rest saga.Plan
		if rest, failure = s.remainder(ctx, t, changes, plan.Retained, round == maxConfirmations); len(
			rest.Steps) == 0 {
			break
		}
		s.show(rest)
		plan.Retained = rest.Retained
		report, failure = s.execute(ctx, t, rest)
		changes, plan.Searched = mergeChanges(changes, rest.Public().Changes), nil
	}
	if failure != nil {
		t.recordTried(changes)
		return failure
	}
	all := withTried(t.tried, changes)
	plan.Unchanged, changes = max(plan.Unchanged-(len(all)-len(changes)), 0), all
	s.result.Target, s.result.Searched = plan.Target, plan.Searched
	s.result.Changes = append(s.result.Changes, changes...)
	s.result.Unchanged += plan.Unchanged
	s.result.Warnings = withFindings(s.result.Warnings, slices.Concat(plan.Warnings, report.Warnings))
	s.result.Retained = append(s.result.Retained, report.Retained...)
	return nil
}

func (s *session) execute(ctx workflow.Context, t *sagaRun, plan saga.Plan) (saga.Report, *api.Error) {
	s.progress.Phase = api.PhaseRunning
	report := t.Execute(ctx, plan)
	if !report.Complete() || ctx.Err() != nil && !finished(t.Runner) {
		return report, &api.Error{
			Type: api.StepFailure, Message: fmt.Sprintf("%s failed", t.saga),
			Findings: report.Failures, Leftovers: slices.Concat(report.Leftovers, report.Retained),
		}
	}
	return report, nil
}

func (s *session) request(t *sagaRun) protocol.Request {
	options := t.options
	options.SkipUpgradeChecks = t.approval.SkipUpgradeChecks
	return protocol.Request{
		Spec: s.input.Spec, NameOnly: s.input.NameOnly, Mode: t.mode, Options: options, WaitOutOutages: s.written(),
		Unreachable: t.unreachable,
	}
}

// callWithAccess calls an activity that reads what the saga covers, and renews its credential if need be.
func callWithAccess[T any](
	ctx workflow.Context, t *sagaRun, activity protocol.Activity[protocol.Request, T], request protocol.Request,
) (answer T, err error) {
	err = t.WithAccess(ctx, func(run saga.Run) error {
		request.Run = run
		answer, err = activity.Call(ctx, request)
		return err
	})
	return answer, err
}

func (s *session) plan(ctx workflow.Context, t *sagaRun) (plan saga.Plan, err error) {
	if t.access != nil && t.Run.Access == "" {
		if t.Run.Access, err = t.access(ctx); err != nil {
			return plan, err
		}
	}
	t.unreachable = ""
	if plan, err = callWithAccess(ctx, t, protocol.Plan, s.request(t)); err != nil || !asksForAccess(ctx, plan) {
		return plan, err
	}
	var e *clusterAccess
	if e, t.unreachable, err = s.connectForPlan(ctx); err != nil {
		return plan, err
	}
	if t.unreachable == "" {
		t.Run.Access, t.Renew = e.access, e.renew
	}
	return callWithAccess(ctx, t, protocol.Plan, s.request(t))
}

// end closes the run's progress, and gives its error the form that callers and lists of runs get.
func (s *session) end(ctx workflow.Context, err error) error {
	s.progress.Phase, s.progress.Hold = api.PhaseFinished, nil
	if err == nil {
		s.emitEnd(ctx, nil)
		return nil
	}
	failure := asAPIError(err)
	failure.Outcome = cmp.Or(failure.Outcome, api.Untouched)
	setMemo(ctx, api.MemoOutcome, string(failure.Outcome))
	s.emitEnd(ctx, failure)
	return failure
}

// resultWithOutputs adds the cluster's outputs. The run succeeds even if they cannot be read.
func (s *session) resultWithOutputs(ctx workflow.Context) api.Result {
	outputs, err := protocol.Outputs.Call(ctx, protocol.Request{Run: s.runOf(ctx, ""), Spec: s.input.Spec})
	if err != nil {
		s.result.Warnings = append(s.result.Warnings, api.Finding{
			Subject: "outputs", Message: asAPIError(err).Error(), Cure: "Try `slipway outputs`.",
		})
	}
	s.result.Outputs = outputs
	return s.result
}

func (s *session) runOf(ctx workflow.Context, name saga.Name) saga.Run {
	return saga.Run{Target: s.progress.Target, Saga: name, ID: workflow.GetInfo(ctx).OriginalRunID}
}

func (s *session) written() bool { return slices.ContainsFunc(s.runners, (*saga.Runner).Started) }

// finished reports whether a cancel came too late to stop any step.
func finished(runner *saga.Runner) bool {
	return !slices.ContainsFunc(runner.Progress(), func(line api.StepProgress) bool {
		return line.State == api.StepPending || line.State == api.StepStopped
	})
}

func (s *session) snapshot() api.Progress {
	progress := s.progress
	for _, runner := range s.runners {
		progress.Steps = append(progress.Steps, runner.Progress()...)
	}
	return progress
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/shell"
)

const (
	firstPoll   = 250 * time.Millisecond
	slowestPoll = time.Second
	frameTime   = 125 * time.Millisecond
	// finalPollTimeout bounds the query of an ended run, whose worker may be gone.
	finalPollTimeout = 4 * time.Second
)

// following is a run that a command follows.
type following struct {
	*api.Run
	cluster     *cluster
	allowDelete bool
	skipChecks  bool
	confirmed   *api.Plan // what a person has just read
	// leavesAtOverlap stops following a fleet once all that is left of it is long overlaps.
	leavesAtOverlap bool

	view       view
	plansShown int
	answered   answeredHold
}

// view shows a run as it goes.
type view interface {
	update(api.Progress)
	// setPollError shows why progress cannot be read. A nil err means that it can be read again.
	setPollError(err error)
	tick(now time.Time)
	// clear makes room for other output.
	clear()
}

// suggest writes a command about this run. One that queued is not yet its cluster's latest.
func (f *following) suggest(command string) string {
	if f.WorkflowID != f.cluster.target.WorkflowID() {
		return "slipway " + command + " --id " + shell.Join(f.WorkflowID)
	}
	return f.cluster.suggest(command)
}

// finish follows a run to its end and prints its result, or only says how to find it again.
func (a *app) finish(ctx context.Context, f *following, detach bool) error {
	if detach {
		return a.printDetached(f)
	}
	if f.Workflow == api.WorkflowFleet {
		return a.finishFleet(ctx, f, "", nil)
	}
	if f.Workflow == api.WorkflowRollout {
		return a.finishRollout(ctx, f.Run)
	}
	var result api.Result
	if err := a.follow(ctx, f, &result); err != nil {
		return err
	}
	a.warn(result.Warnings)
	closingLines := append(a.afterRun(f, result), nextSteps(f, result)...)
	return a.print(result, func() {
		if a.showResult(a.out, f.Workflow, result); len(closingLines) > 0 {
			a.out.line("\n%s", strings.Join(closingLines, "\n"))
		}
	})
}

func (a *app) printDetached(f *following) error {
	return a.print(f.Run, func() {
		a.out.line("%s is running as %s.\nFollow it with: %s", f.Workflow, f.WorkflowID, f.suggest("watch"))
	})
}

// follow shows a run until it ends, and decodes its result into out.
func (a *app) follow(ctx context.Context, f *following, out any) error {
	info, err := f.Info(ctx)
	if err != nil {
		info.Started = time.Now() // watch reports the error, and retries
	} else if f.Attached {
		a.log.line("Attached to %s.", describeRun(info))
	}
	if link := a.server.link(f.RunRef); link != "" {
		a.log.line("%s", a.log.paint(faint, link))
	}
	f.view = newLineView(a.log, info.Started)
	if a.console.Size != nil {
		f.view = &liveView{
			p:        a.log,
			size:     a.console.Size,
			started:  info.Started,
			progress: api.Progress{Workflow: f.Workflow, Target: f.cluster.target},
		}
	}
	for {
		hold, err := a.watch(ctx, f, out)
		if hold != nil {
			err = a.decide(ctx, f, *hold)
		}
		if err != nil && ctx.Err() != nil {
			return &api.Error{Type: errInterrupted, Message: fmt.Sprintf(
				"Detached: %s goes on without this terminal.\n  Follow it:  %s\n  Stop it:    %s", f.Workflow,
				f.suggest("watch"), f.suggest("cancel"))}
		}
		if hold == nil || err != nil {
			return err
		}
	}
}

type sample struct {
	progress api.Progress
	err      error
}

// watch returns when the run ends or holds, or ctx ends.
func (a *app) watch(ctx context.Context, f *following, out any) (*api.HoldState, error) {
	watching, stop := context.WithCancel(ctx)
	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer stop()
	defer f.view.clear()

	ended, samples := make(chan error, 1), make(chan sample)
	helpers.Go(func() { ended <- f.Get(watching, out) })
	helpers.Go(func() { poll(watching, f.Run, samples) })
	frames := time.NewTicker(frameTime)
	defer frames.Stop()
	for {
		select {
		case now := <-frames.C:
			f.view.tick(now)
		case s := <-samples:
			if f.view.setPollError(s.err); s.err != nil {
				continue
			}
			a.showProgress(f, s.progress)
			if hold := s.progress.Hold; s.progress.Phase == api.PhaseHeld && hold != nil && !f.answered.is(*hold) {
				return hold, nil
			}
		case err := <-ended:
			a.finalPoll(ctx, f)
			return nil, err
		}
	}
}

// poll asks more often at first, when steps are short. The end of a run does not wait for it.
func poll(ctx context.Context, run *api.Run, samples chan<- sample) {
	for delay := firstPoll; pause(ctx, delay); delay = min(delay*5/4, slowestPoll) {
		progress, err := run.Progress(ctx)
		if ctx.Err() != nil {
			return
		}
		select {
		case samples <- sample{progress, err}:
		case <-ctx.Done():
		}
	}
}

// finalPoll shows what happened since the last poll. The result does not depend on it.
func (a *app) finalPoll(ctx context.Context, f *following) {
	ctx, cancel := context.WithTimeout(ctx, finalPollTimeout)
	defer cancel()
	if progress, err := f.Progress(ctx); err == nil {
		a.showProgress(f, progress)
	}
}

func (a *app) showProgress(f *following, progress api.Progress) {
	for ; f.plansShown < len(progress.Plans); f.plansShown++ {
		if plan := progress.Plans[f.plansShown]; f.confirmed == nil || !covers(*f.confirmed, plan) {
			f.view.clear()
			if !f.Attached || f.plansShown > 0 { // whoever started the run has seen the first
				a.showPlanChanges(a.log, plan)
			}
			a.showSummary(a.log, plan)
			a.log.blank()
		}
	}
	f.view.update(progress)
}

// covers reports whether a plan tells nothing that the confirmed one did not.
func covers(confirmed, plan api.Plan) bool {
	for _, change := range plan.Changes {
		if change.Counts() && !slices.ContainsFunc(confirmed.Changes, func(shown api.Change) bool {
			return shown.Step == change.Step && shown.Action == change.Action
		}) {
			return false
		}
	}
	return !slices.ContainsFunc(plan.Warnings, func(warning api.Finding) bool {
		return !slices.Contains(confirmed.Warnings, warning)
	})
}

// pollErrorText says why a run's progress cannot be read.
func pollErrorText(err error) string {
	switch {
	case errors.Is(err, api.ErrNoServer):
		return "the Temporal server does not answer; waiting for it"
	case errors.Is(err, api.ErrNoWorker):
		return "no worker answers: they are down or busy. The run goes on as soon as one is free"
	}
	return "no news: " + oneLine(err.Error())
}

func describeRun(info api.RunInfo) string {
	text := info.Workflow + ", started " + clock(info.Started)
	if info.StartedBy != "" {
		text += " by " + oneLine(info.StartedBy)
	}
	return text
}

func words[T ~string](name T) string { return strings.ReplaceAll(string(name), "_", " ") }

var wordBreak = regexp.MustCompile(`([a-z])([A-Z])`)

// workflowWords turns RevokeCredentials into "revoke credentials".
func workflowWords(name string) string {
	return oneLine(strings.ToLower(wordBreak.ReplaceAllString(name, "$1 $2")))
}

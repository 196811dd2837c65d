package workflows

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/protocol"
	"github.com/slipway/slipway/internal/saga"
)

const (
	// signalReport makes a watch check once more, and return.
	signalReport = "report"
	// checkInterval is the time between two checks of a cluster, unless the soak or the grace is short.
	checkInterval = 15 * time.Second
	// checkSpacing stretches that for the healthy clusters of a large stage, to five checks a second in all.
	checkSpacing = 200 * time.Millisecond
)

// watchInput is the input of api.WorkflowRolloutGate.
type watchInput struct {
	Target   api.Target    `json:"target"`
	Spec     api.Spec      `json:"spec"`
	Interval time.Duration `json:"interval"`
	// Symptoms are those that the rollout knows of. The watch returns when it finds others or, with Report, at once.
	Symptoms string     `json:"symptoms,omitempty"`
	Report   bool       `json:"report,omitempty"`
	Access   api.Sealed `json:"access,omitempty"`
}

// watchResult is the last check of a watch.
type watchResult struct {
	Began time.Time `json:"began"`
	// Symptoms identifies the checks that did not pass, and Checks describes them. Both are empty if all did.
	Symptoms   string     `json:"symptoms,omitempty"`
	Checks     string     `json:"checks,omitempty"`
	InProgress bool       `json:"in_progress,omitempty"`
	Access     api.Sealed `json:"access,omitempty"`
}

// watchHealth runs the health gate of one cluster until its result changes, so the rollout hears only of changes.
func watchHealth(ctx workflow.Context, in watchInput) (watchResult, error) {
	gate := newHealthGate(in.Target, api.Input{Spec: in.Spec})
	gate.access = in.Access
	reports := workflow.GetSignalChannel(ctx, signalReport)
	// wait returns when a future is ready, or a report is asked for.
	wait := func(future workflow.Future) {
		workflow.NewSelector(ctx).AddFuture(future, func(workflow.Future) {}).
			AddReceive(reports, func(workflow.ReceiveChannel, bool) { in.Report = true }).Select(ctx)
	}
	for {
		began := workflow.Now(ctx)
		diagnosis, err := gate.check(ctx)
		result := judge(diagnosis)
		result.Began, result.Access = began, gate.access
		if err != nil || in.Report || result.Symptoms != in.Symptoms {
			for reports.ReceiveAsync(nil) { // or the SDK would warn of them as unhandled
			}
			return result, err
		}
		if result.Symptoms != "" {
			wait(workflow.NewTimer(ctx, min(in.Interval, checkInterval)))
		} else if wait(workflow.NewTimer(ctx, in.Interval)); !in.Report {
			run := saga.Run{Target: in.Target, Access: gate.access}
			request := protocol.Request{Run: run, Spec: in.Spec, Preview: true}
			wait(protocol.WhileHealthy.Start(ctx, withOptions(request, in.Interval)))
		}
		if workflow.GetInfo(ctx).GetContinueAsNewSuggested() {
			in.Report, in.Access = in.Report || reports.Len() > 0, gate.access
			return watchResult{}, workflow.NewContinueAsNewError(ctx, api.WorkflowRolloutGate, in)
		}
	}
}

// judge sums a diagnosis up. The gate warns of work in progress.
func judge(diagnosis api.Diagnosis) watchResult {
	var texts, symptoms []string
	for _, health := range []api.Health{api.Unhealthy, api.Ailing} {
		for _, check := range diagnosis.Checks {
			if check.Health == health {
				texts = append(texts, check.Subject+": "+clip(check.Message, maxDetail/2))
				symptoms = append(symptoms, string(health)+" "+check.Subject)
			}
		}
	}
	if len(texts) == 0 {
		return watchResult{}
	}
	// Messages are left out, since they count and time things.
	slices.Sort(symptoms)
	digest, _ := api.Digest(symptoms) //workflowcheck:ignore
	return watchResult{
		Symptoms: digest[:8], Checks: clip(strings.Join(texts, "; "), maxDetail), InProgress: !diagnosis.Failed(),
	}
}

// watch sees that a cluster's health is watched. With report, the rollout hears of the next check, whatever it finds.
func (r *rollout) watch(ctx workflow.Context, s *stage, c *stagedCluster, report bool) {
	if c.watchID != "" && report {
		r.askForReport(ctx, c)
	}
	if c.watchID != "" || !r.hasRoom() || !r.reached(r.now, c.NotBefore) {
		return
	}
	options := r.childOptions(ctx, api.WorkflowRolloutGate, c)
	child := workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, options), api.WorkflowRolloutGate, watchInput{
		Target: c.Target, Spec: c.profile.Spec, Interval: s.checkInterval(),
		Symptoms: c.Symptoms, Report: report, Access: c.access,
	})
	c.watchID, c.reportAsked, c.watchStarted = options.WorkflowID, report, false
	ended := func() {
		var result watchResult
		if err := child.Get(ctx, &result); err != nil {
			result = watchResult{Symptoms: "unread", Checks: clip("gate: could not be run: "+summary(err), maxDetail)}
			c.NotBefore = workflow.Now(ctx).Add(checkInterval)
		}
		c.watchID, c.access = "", result.Access
		if inState(api.RolloutChecking, api.RolloutVerifying, api.RolloutSucceeded)(c) && s == r.stage() {
			s.record(c, result, workflow.Now(ctx))
		}
	}
	if report {
		r.soon(child, ended)
		return
	}
	r.soon(child.GetChildWorkflowExecution(), func() {
		c.watchStarted = true
		r.when(child, ended)
	})
}

// askForReport makes a cluster's watch, if it has one, check once more and return.
func (r *rollout) askForReport(ctx workflow.Context, c *stagedCluster) {
	if c.watchID != "" && c.watchStarted && !c.reportAsked && r.hasRoom() {
		c.reportAsked = true
		// It fails only if the watch has returned.
		r.soon(workflow.SignalExternalWorkflow(ctx, c.watchID, "", signalReport, nil), func() {})
	}
}

func (s *stage) checkInterval() time.Duration {
	interval := min(checkInterval, cmp.Or(time.Duration(s.rules.Soak)/10, checkInterval),
		cmp.Or(s.grace()/2, checkInterval))
	return max(interval, time.Second, checkSpacing*time.Duration(len(s.Clusters)))
}

// record takes in the result of a cluster's gate.
func (s *stage) record(c *stagedCluster, result watchResult, now time.Time) {
	c.Checked, c.Symptoms = result.Began, result.Symptoms
	if result.Symptoms != "" {
		// A failure is over only once the cluster is healthy.
		if c.Unhealthy == nil || c.Unhealthy.InProgress && !result.InProgress && !s.outOfGrace(c, now) {
			c.Unhealthy = &api.FailedGate{Since: now, BeforeChange: !c.Touched, InProgress: result.InProgress}
		}
		c.Unhealthy.Checks = result.Checks
		return
	}
	if s.outOfGrace(c, now) {
		s.SoakEnds = time.Time{} // the soak begins again
	}
	c.Unhealthy, c.passedGate = nil, true
	if c.Status == api.RolloutVerifying {
		c.Status = api.RolloutSucceeded
	}
}

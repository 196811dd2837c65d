package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
)

// maxRolloutBytes keeps a rollout's input within Temporal's limit on a payload.
const maxRolloutBytes = 1900 << 10

// StartRollout starts a rollout. If one of that name is running, it attaches to it if the stages and specs are the
// same, and otherwise fails with Refused.
func (c *Client) StartRollout(ctx context.Context, name string, in RolloutInput) (*Run, error) {
	in = in.ShareSecrets()
	if err := cmp.Or(CheckRolloutName(name), checkRollout(in)); err != nil {
		return nil, err
	}
	digest, err := Digest(in.Stages)
	if err != nil {
		return nil, err
	}
	run, err := c.execute(ctx, client.StartWorkflowOptions{
		ID: RolloutPrefix + name, TaskQueue: TaskQueue, StaticSummary: "Rollout " + name,
		Memo:                                     map[string]any{MemoDigest: digest, MemoStartedBy: c.StartedBy},
		WorkflowExecutionErrorWhenAlreadyStarted: true,
		WorkflowTaskTimeout:                      manyClustersTaskTimeout,
	}, WorkflowRollout, in)
	if !is[*serviceerror.WorkflowExecutionAlreadyStarted](err) {
		return run, err
	}
	state, err := c.describe(ctx, RunRef{WorkflowID: RolloutPrefix + name})
	if err != nil {
		return nil, err
	}
	holder := runInfo(state.GetWorkflowExecutionInfo())
	if memo(state.GetWorkflowExecutionInfo(), MemoDigest) != digest {
		return nil, &Error{Type: Refused, Outcome: Untouched, Holder: &holder.RunRef, Message: fmt.Sprintf(
			"a rollout named %s is running with other stages or profiles: cancel it, or use another name", name)}
	}
	return c.attached(holder), nil
}

// CheckRolloutName fails with InvalidInput for a name that StartRollout would refuse.
func CheckRolloutName(name string) error {
	if rolloutName.MatchString(name) {
		return nil
	}
	return &Error{Type: InvalidInput, Message: fmt.Sprintf("%.80q cannot name a rollout. %s", name, rolloutNameRule)}
}

func checkRollout(in RolloutInput) error {
	data, err := json.Marshal(in)
	if err != nil {
		return err
	}
	findings := in.Validate()
	if len(data) > maxRolloutBytes {
		findings = append(findings, Finding{
			Message: fmt.Sprintf("its specs are %d bytes, over the limit of %d", len(data), maxRolloutBytes),
			Cure:    "Split it.",
		})
	}
	if len(findings) > 0 {
		return &Error{Type: InvalidInput, Outcome: Untouched, Message: "the rollout is not valid", Findings: findings}
	}
	return nil
}

// AttachRollout returns the latest rollout of a name, open or not, or fails with NotFound.
func (c *Client) AttachRollout(ctx context.Context, name string) (*Run, error) {
	return c.AttachRun(ctx, RunRef{WorkflowID: RolloutPrefix + strings.TrimPrefix(name, RolloutPrefix)})
}

// Rollout returns the state of a run of WorkflowRollout. A worker must answer, unless the rollout reached its end.
func (r *Run) Rollout(ctx context.Context) (rollout Rollout, err error) {
	info, err := r.Info(ctx)
	if err != nil {
		return rollout, err
	}
	if info.Open() {
		_, err = r.query(ctx, QueryRollout, &rollout)
		return rollout, err
	}
	failure, failed := AsError(r.Get(ctx, &rollout))
	switch {
	case info.Status == RunTerminated:
		_, err = r.query(ctx, QueryRollout, &rollout)
		rollout.Status, rollout.Ended, rollout.Pause, rollout.ApprovalRequest = RolloutTerminated, info.Ended, "", 0
		rollout.Reason = "it was terminated, which does not stop the runs that it had started"
		return rollout, err
	case failed && failure.Rollout != nil:
		return *failure.Rollout, nil
	case failed:
		return rollout, failure
	case rollout.Status == "":
		return rollout, cmp.Or(ctx.Err(), errors.New("cannot read the result of "+r.WorkflowID))
	}
	return rollout, nil
}

// Update sends one of a rollout's Updates, such as UpdateApprove, and returns once the rollout has recorded it.
// One that does not apply fails with Refused. A worker must answer.
func (r *Run) Update(ctx context.Context, name DecisionType, order RolloutCommand) (RolloutDecision, error) {
	if err := checkInput(order); err != nil {
		return RolloutDecision{}, err
	}
	state, err := r.current(ctx)
	if err != nil {
		return RolloutDecision{}, err
	}
	if !runInfo(state.GetWorkflowExecutionInfo()).Open() {
		return RolloutDecision{}, ErrNotRunning
	}
	// An Update that no worker answers stays queued, and could take effect after its sender was told that it failed.
	if _, err := r.query(ctx, QueryProgress, &Progress{}); err != nil {
		return RolloutDecision{}, err
	}
	order.By = cmp.Or(order.By, r.client.StartedBy)
	decision, err := request(ctx, func(ctx context.Context) (decision RolloutDecision, err error) {
		sent, err := r.client.temporal.UpdateWorkflow(ctx, client.UpdateWorkflowOptions{
			WorkflowID: r.WorkflowID, FirstExecutionRunID: state.GetWorkflowExecutionInfo().GetFirstRunId(),
			UpdateName: string(name), Args: []any{order}, WaitForStage: client.WorkflowUpdateStageCompleted,
		})
		if err == nil {
			err = sent.Get(ctx, &decision)
		}
		return decision, err
	})
	switch refusal, refused := AsError(err); {
	case refused:
		return decision, refusal
	case is[*serviceerror.NotFound](err):
		return decision, ErrNotRunning
	case is[*client.WorkflowUpdateServiceTimeoutOrCanceledError](err):
		return decision, fmt.Errorf("%s got no answer, and may yet take effect: check the rollout's status", name)
	}
	return decision, err
}

package cli

import (
	"context"
	"encoding/json"
	"sync/atomic"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	temporalflow "go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/spec"
)

const (
	subscription = "00000000-0000-0000-0000-000000000001"
	clusterStep  = "azure.HCPCluster/demo"
	notice       = "The cloud is scripted."
)

// script is a worker that keeps the api package's contract without a cloud, so
// that these tests pin the CLI and the client alone. A spec's "script" tag
// steers it: "fail" fails the cluster's step, "delete" plans a deletion, and "same" plans nothing.
type script struct {
	publicKey  string
	loginError string
	marked     []api.ClusterSummary
	// slow keeps the cluster's step waiting.
	slow atomic.Bool
	// started is the input of the latest writing run, and retried its latest retry.
	started atomic.Pointer[api.ApplyInput]
	retried atomic.Pointer[api.Retry]
}

func (s *script) register(w worker.Worker) {
	for name, fn := range map[string]any{
		api.WorkflowWorkerInfo: s.workerInfo,
		api.WorkflowApply:      s.write,
		api.WorkflowDestroy:    s.write,
		api.WorkflowPlan:       func(_ temporalflow.Context, in api.PlanInput) (api.Plan, error) { return planOf(in.Spec), nil },
		api.WorkflowOutputs:    func(temporalflow.Context, api.Input) (api.Outputs, error) { return outputs, nil },
		api.WorkflowPlatform: func(temporalflow.Context, api.Input) (api.Platform, error) {
			return api.Platform{ContractVersion: 1}, nil
		},
		api.WorkflowCredentialAges: func(temporalflow.Context, api.Input) (api.CredentialAges, error) { return api.CredentialAges{}, nil },
		api.WorkflowList: func(temporalflow.Context, api.ListInput) (api.Clusters, error) {
			return api.Clusters{Subscription: subscription, Clusters: s.marked}, nil
		},
	} {
		w.RegisterWorkflowWithOptions(fn, temporalflow.RegisterOptions{Name: name})
	}
	w.RegisterActivityWithOptions(s.wait, activity.RegisterOptions{Name: "wait"})
}

var outputs = json.RawMessage(`{"console_url": "https://console.example", "node_pools": ["np-1"]}`)

func targetOf(s api.Spec) api.Target {
	target := spec.Name(s)
	target.Subscription, target.Tenant, target.Principal = subscription, "the-tenant", "the-principal"
	return target
}

func cue(s api.Spec) string { return s.Body.(api.AzureBody).Azure().Tags["script"] }

func planOf(s api.Spec) api.Plan {
	plan := api.Plan{Target: targetOf(s), Digest: "digest-" + cue(s), Changes: []api.Change{{Step: clusterStep, Action: api.ActionCreate}}}
	switch cue(s) {
	case "same":
		plan.Changes, plan.Unchanged = []api.Change{}, 1
	case "delete":
		plan.Changes = append(plan.Changes, api.Change{Step: "azure.NodePool/old", Action: api.ActionDelete, Irreversible: true})
	}
	return plan
}

func (s *script) workerInfo(_ temporalflow.Context, in api.WorkerInfoInput) (api.WorkerInfo, error) {
	info := api.WorkerInfo{Version: "dev", PublicKey: s.publicKey, Subscription: subscription, Notice: notice}
	if in.Spec.Body != nil {
		target := targetOf(in.Spec)
		info.Target = &target
	}
	if in.CheckLogin {
		info.Logins = []api.Login{{Cloud: "azure", Tenant: "the-tenant", Principal: "the-principal", Error: s.loginError}}
	}
	return info, nil
}

func (s *script) wait(context.Context) error {
	if s.slow.Load() {
		return temporal.NewApplicationErrorWithOptions("still Provisioning", "", temporal.ApplicationErrorOptions{NextRetryDelay: 50 * time.Millisecond})
	}
	return nil
}

func (s *script) write(ctx temporalflow.Context, in api.ApplyInput) (result api.Result, err error) {
	info := temporalflow.GetInfo(ctx)
	progress := api.Progress{Workflow: info.WorkflowType.Name, Target: targetOf(in.Spec), Phase: api.PhaseLocking}
	if err := temporalflow.SetQueryHandler(ctx, api.QueryProgress, func() (api.Progress, error) { return progress, nil }); err != nil {
		return result, err
	}
	if info.WorkflowExecution.ID != progress.Target.WorkflowID() {
		return queue(ctx, in, &progress)
	}
	s.started.Store(&in)
	memo := func(key, value string) { _ = temporalflow.UpsertMemo(ctx, map[string]any{key: value}) }
	undone := func(why api.ErrorType) error {
		progress.Phase, progress.Steps[0].State = api.PhaseFinished, api.StepUndone
		memo(api.MemoOutcome, string(api.RolledBack))
		return (&api.Error{Type: why, Message: "it was rolled back", Outcome: api.RolledBack}).Temporal()
	}

	for current := in.Spec; ; {
		plan := planOf(current)
		progress.Phase, progress.Plans = api.PhaseRunning, append(progress.Plans, plan)
		progress.Steps = []api.StepProgress{{Step: clusterStep, Action: api.ActionCreate, State: api.StepRunning, Started: temporalflow.Now(ctx)}}
		options := temporalflow.ActivityOptions{ActivityID: api.ActivityID(clusterStep, "Wait"), StartToCloseTimeout: 2 * time.Second}
		if temporalflow.ExecuteActivity(temporalflow.WithActivityOptions(ctx, options), "wait").Get(ctx, nil) != nil {
			return result, undone(api.Cancelled)
		}
		if cue(current) != "fail" {
			progress.Phase, progress.Steps[0].State, progress.Steps[0].Ended = api.PhaseFinished, api.StepDone, temporalflow.Now(ctx)
			return api.Result{Target: plan.Target, Changes: plan.Changes, Unchanged: plan.Unchanged, Outputs: outputs}, nil
		}
		if in.OnFailure != api.Hold {
			return result, undone(api.StepFailure)
		}

		progress.Phase, progress.Steps[0].State = api.PhaseHeld, api.StepFailed
		progress.Hold = &api.HoldState{Findings: []api.Finding{{Message: "out of quota"}}, Until: temporalflow.Now(ctx).Add(api.HoldLimit)}
		memo(api.MemoHold, "out of quota")
		retry := awaitDecision(ctx)
		progress.Hold = nil
		memo(api.MemoHold, "")
		if retry == nil {
			return result, undone(api.StepFailure)
		}
		if s.retried.Store(retry); retry.Spec.Body != nil {
			current = retry.Spec
		}
	}
}

// awaitDecision returns nil for a rollback.
func awaitDecision(ctx temporalflow.Context) (retry *api.Retry) {
	temporalflow.NewSelector(ctx).
		AddReceive(temporalflow.GetSignalChannel(ctx, api.SignalRetry), func(c temporalflow.ReceiveChannel, _ bool) { c.Receive(ctx, &retry) }).
		AddReceive(temporalflow.GetSignalChannel(ctx, api.SignalRollback), func(c temporalflow.ReceiveChannel, _ bool) { c.Receive(ctx, nil) }).
		Select(ctx)
	return retry
}

func queue(ctx temporalflow.Context, in api.ApplyInput, progress *api.Progress) (result api.Result, err error) {
	options := temporalflow.ChildWorkflowOptions{WorkflowID: progress.Target.WorkflowID(), ParentClosePolicy: enums.PARENT_CLOSE_POLICY_ABANDON}
	for {
		child := temporalflow.ExecuteChildWorkflow(temporalflow.WithChildOptions(ctx, options), progress.Workflow, in)
		var execution temporalflow.Execution
		if child.GetChildWorkflowExecution().Get(ctx, &execution) == nil {
			progress.Delegate = &api.RunRef{WorkflowID: execution.ID, RunID: execution.RunID}
			err = child.Get(ctx, &result)
			return result, err
		}
		if err := temporalflow.Sleep(ctx, 200*time.Millisecond); err != nil {
			return result, err
		}
	}
}

package api

import (
	"cmp"
	"context"
	"errors"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/converter"
)

// answer is a query's, with the point in the run's history at which it was asked.
type answer struct {
	value  converter.EncodedValue
	runID  string
	events int64
}

// decode leaves out as it is if the answer was nil.
func (a answer) decode(out any) error {
	if !a.value.HasValue() {
		return nil
	}
	return a.value.Get(out)
}

// query asks the current run, and also returns its description.
//
// Temporal Cloud bills each query, and no description. An answer follows from the run's history, so the last one serves
// until that grows. While a task waits for a worker it is asked for all the same, to learn whether there is one.
func (r *Run) query(
	ctx context.Context, name string, out any,
) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	// Asked first, so that an unanswered query means that no worker is polling.
	state, err := r.current(ctx)
	if err != nil {
		return nil, err
	}
	if err := stuck(state); err != nil {
		return nil, err
	}
	execution := state.GetWorkflowExecutionInfo()
	now := answer{runID: execution.GetExecution().GetRunId(), events: execution.GetHistoryLength()}
	stored, _ := r.answers.Load(name)
	if last, ok := stored.(answer); ok && last.runID == now.runID && last.events == now.events &&
		state.GetPendingWorkflowTask() == nil && unclaimedWork(state) == "" {
		return state, last.decode(out)
	}
	now.value, err = r.ask(ctx, now.runID, name)
	if errors.Is(err, ErrNoServer) || is[*serviceerror.FailedPrecondition](err) {
		if state, err = r.current(ctx); err != nil {
			return nil, err
		}
		return nil, cmp.Or(stuck(state), ErrNoWorker)
	}
	if err != nil {
		return nil, err
	}
	r.answers.Store(name, now)
	return state, now.decode(out)
}

// ask sends a query again for as long as the client has patience: a worker that is short of CPU answers late.
func (r *Run) ask(ctx context.Context, runID, name string) (converter.EncodedValue, error) {
	for began := time.Now(); ; {
		value, err := request(ctx, func(ctx context.Context) (converter.EncodedValue, error) {
			return r.client.temporal.QueryWorkflow(ctx, r.WorkflowID, runID, name)
		})
		if !errors.Is(err, ErrNoServer) || time.Since(began) >= r.client.Patience {
			return value, err
		}
	}
}

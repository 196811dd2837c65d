package main

import (
	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/api"
)

// Onboarding is a workflow of this service that needs a cluster.
type Onboarding = func(workflow.Context, api.ApplyInput) (api.Result, error)

// AsChild works in Slipway's own namespace.
func AsChild(ctx workflow.Context, in api.ApplyInput) (result api.Result, err error) {
	ctx = workflow.WithChildOptions(ctx, api.ChildOptions())
	err = workflow.ExecuteChildWorkflow(ctx, api.WorkflowApply, in).Get(ctx, &result)
	return result, err
}

// OverNexus works in any namespace that may use the endpoint "slipway".
func OverNexus(ctx workflow.Context, in api.ApplyInput) (result api.Result, err error) {
	slipway := workflow.NewNexusClient("slipway", api.NexusService)
	err = slipway.ExecuteOperation(ctx, api.WorkflowApply, in, workflow.NexusOperationOptions{}).Get(ctx, &result)
	return result, err
}

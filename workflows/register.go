// Package workflows holds Slipway's workflows, one file for each saga. They
// name no resource: what to do comes from a plan, which an activity makes.
package workflows

import (
	"encoding/json"

	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/api"
)

// RegisterReading adds the workflows that write nothing.
func RegisterReading(registry worker.WorkflowRegistry) {
	register(registry, api.WorkflowPlan, Plan)
	register(registry, api.WorkflowGraph, Graph)
	register(registry, api.WorkflowOutputs, Outputs)
	register(registry, api.WorkflowPlatform, Platform)
	register(registry, api.WorkflowVersions, Versions)
	register(registry, api.WorkflowPermissions, Permissions)
	register(registry, api.WorkflowList, List)
	register(registry, api.WorkflowNodePools, NodePools)
	register(registry, api.WorkflowCredentialAges, CredentialAges)
	register(registry, api.WorkflowWorkerInfo, WorkerInfo)
}

// RegisterWriting adds the workflows that change a cloud.
func RegisterWriting(registry worker.WorkflowRegistry) {
	register(registry, api.WorkflowApply, Apply)
	register(registry, api.WorkflowDestroy, Destroy)
	register(registry, api.WorkflowAdopt, Adopt)
	register(registry, api.WorkflowRelease, Release)
	register(registry, api.WorkflowUp, Up)
	register(registry, api.WorkflowFleet, Fleet)
	register(registry, api.WorkflowBootstrap, Bootstrap)
	register(registry, api.WorkflowExternalAuth, ExternalAuth)
	register(registry, api.WorkflowConsoleSecret, ConsoleSecret)
	register(registry, api.WorkflowExternalAuthDelete, ExternalAuthDelete)
	register(registry, api.WorkflowPrivateDNS, PrivateDNS)
	register(registry, api.WorkflowPrivateDNSDelete, PrivateDNSDelete)
	register(registry, api.WorkflowNodePool, NodePool)
	register(registry, api.WorkflowRevokeCredentials, RevokeCredentials)
	register(registry, api.WorkflowRotateCredentials, RotateCredentials)
	// These change no resource, but each takes an admin credential.
	register(registry, api.WorkflowKubeconfig, Kubeconfig)
	register(registry, api.WorkflowKubeadmin, Kubeadmin)
	register(registry, api.WorkflowDoctor, Doctor)
}

// Every workflow takes raw JSON, so that bad input fails it with our own message.
func register[Out any](registry worker.WorkflowRegistry, name string, fn func(workflow.Context, json.RawMessage) (Out, error)) {
	registry.RegisterWorkflowWithOptions(fn, workflow.RegisterOptions{Name: name})
}

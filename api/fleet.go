package api

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
)

const (
	// WorkflowFleet runs one workflow on many clusters, each as a child. FleetInput -> Fleet.
	// Unless every cluster succeeds it fails, and the Error has the Clusters.
	WorkflowFleet = "Fleet"
	// QueryFleet returns the current state of a Fleet.
	QueryFleet = "fleet"

	// DefaultParallel is how many of a fleet's clusters run at once, unless its input says.
	DefaultParallel = 10
	// MaxFleet and maxFleetBytes keep a fleet's input and result within Temporal's limit on a payload.
	MaxFleet      = 1000
	maxFleetBytes = 1900 << 10
	// manyClustersTaskTimeout lets a busy worker replay a fleet or a rollout. After a timeout it would start over.
	manyClustersTaskTimeout = time.Minute
)

// FleetInput is the input of WorkflowFleet.
type FleetInput struct {
	// Workflow is Plan, Apply, Up, Bootstrap, RotateCredentials or Destroy.
	Workflow string `json:"workflow"`
	// For and Strict are as in PlanInput.
	For    string `json:"for,omitempty"`
	Strict bool   `json:"strict,omitempty"`
	// Only, Overlap and Stage are as in RotateInput.
	Only    []Credential  `json:"only,omitempty"`
	Overlap *Duration     `json:"overlap,omitempty"`
	Stage   RotationStage `json:"stage,omitempty"`
	// Clusters start in this order. A plan uses only their specs and SkipUpgradeChecks.
	// Bootstrap and RotateCredentials take no ExpectPlan.
	Clusters []ApplyInput `json:"clusters"`
	// PullSecrets holds each sealed pull secret once. A spec's own may be a key of this map instead.
	PullSecrets map[string]Sealed `json:"pull_secrets,omitempty"`
	Parallel    int               `json:"parallel,omitempty"`
	// MaxFailures is how many clusters may fail. After one more, none starts; those that are running finish.
	MaxFailures int `json:"max_failures,omitempty"`
}

// ShareSecrets returns the input with one copy of each pull secret, which is many times the size of a spec.
func (in FleetInput) ShareSecrets() FleetInput {
	shared := map[string]Sealed{}
	maps.Copy(shared, in.PullSecrets)
	in.PullSecrets, in.Clusters = shared, slices.Clone(in.Clusters)
	for i, cluster := range in.Clusters {
		if _, secret := withPullSecret(cluster.Spec, ""); secret.Valid() {
			key := secret.Fingerprint()
			in.Clusters[i].Spec, shared[key] = withPullSecret(cluster.Spec, Sealed(key))
		}
	}
	return in
}

// Cluster returns one of Clusters with its pull secret in place.
func (in FleetInput) Cluster(i int) ApplyInput {
	cluster := in.Clusters[i]
	if _, key := withPullSecret(cluster.Spec, ""); in.PullSecrets[string(key)] != "" {
		cluster.Spec, _ = withPullSecret(cluster.Spec, in.PullSecrets[string(key)])
	}
	return cluster
}

// Request is the input of the workflow that the fleet runs on one of its clusters.
func (in FleetInput) Request(cluster ApplyInput) Request {
	switch in.Workflow {
	case WorkflowPlan:
		return PlanInput{
			Input: Input{Spec: cluster.Spec}, For: in.For, Strict: in.Strict,
			SkipUpgradeChecks: cluster.SkipUpgradeChecks,
		}
	case WorkflowBootstrap:
		return BootstrapInput{Input: cluster.Input}
	case WorkflowRotateCredentials:
		return RotateInput{Input: cluster.Input, Only: in.Only, Overlap: in.Overlap, Stage: in.Stage}
	case WorkflowDestroy:
		return DestroyInput{Input: cluster.Input, ExpectPlan: cluster.ExpectPlan}
	}
	return cluster
}

// Statuses that only a fleet's clusters have.
const (
	RunPending RunStatus = "pending"
	RunSkipped RunStatus = "skipped"
	// RunOverlap is a rotation that has delivered and has yet to revoke. It does not count toward Parallel.
	RunOverlap RunStatus = "overlap"
)

// Fleet is the result of WorkflowFleet.
type Fleet struct {
	Workflow string        `json:"workflow"`
	Clusters []FleetMember `json:"clusters"`
}

// FleetMember is one cluster's line in a Fleet. Its Run has the whole result, or the whole error.
type FleetMember struct {
	Target  Target    `json:"target"`
	Status  RunStatus `json:"status"`
	Run     *RunRef   `json:"run,omitempty"`
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	// RevokeAt is when a rotation's overlap ends.
	RevokeAt time.Time `json:"revoke_at,omitzero"`
	// Reason is the start of the error's text.
	Reason  string  `json:"reason,omitempty"`
	Outcome Outcome `json:"outcome,omitempty"`
}

// StartFleet starts a fleet, or attaches to the one that is making the same changes to the same clusters.
func (c *Client) StartFleet(ctx context.Context, in FleetInput) (*Run, error) {
	id, err := fleetID(in)
	if err != nil {
		return nil, err
	}
	run, err := c.execute(ctx, client.StartWorkflowOptions{
		ID: id, TaskQueue: TaskQueue, Memo: map[string]any{MemoStartedBy: c.StartedBy},
		StaticSummary:                            fmt.Sprintf("%s of %d clusters", in.Workflow, len(in.Clusters)),
		WorkflowExecutionErrorWhenAlreadyStarted: true,
		WorkflowTaskTimeout:                      manyClustersTaskTimeout,
	}, WorkflowFleet, in.ShareSecrets())
	if is[*serviceerror.WorkflowExecutionAlreadyStarted](err) {
		return c.AttachRun(ctx, RunRef{WorkflowID: id})
	}
	return run, err
}

// JoinFleet returns the running fleet to which StartFleet would attach, or nil.
func (c *Client) JoinFleet(ctx context.Context, in FleetInput) (*Run, error) {
	id, err := fleetID(in)
	if err != nil {
		return nil, err
	}
	state, err := c.describe(ctx, RunRef{WorkflowID: id})
	if isNotFound(err) {
		return nil, nil
	}
	if info := runInfo(state.GetWorkflowExecutionInfo()); err == nil && info.Open() {
		return c.attached(info), nil
	}
	return nil, err
}

// fleetID leaves out what RequestDigest does, and the concurrency limits. It refuses a fleet that is
// too large for Temporal.
func fleetID(in FleetInput) (string, error) {
	data, err := json.Marshal(in.ShareSecrets())
	if err != nil {
		return "", err
	}
	if len(data) > maxFleetBytes {
		return "", &Error{
			Type: InvalidInput,
			Message: fmt.Sprintf("the fleet's specs are %d bytes, over the limit of %d: split it",
				len(data), maxFleetBytes),
		}
	}
	if in.Workflow == WorkflowPlan {
		return "read/fleet/" + uniqueSuffix(), nil
	}
	digests := make([]string, len(in.Clusters))
	for i := range in.Clusters {
		cluster := in.Cluster(i)
		if err := checkInput(cluster); err != nil {
			return "", err
		}
		if digests[i], err = RequestDigest(in.Workflow, in.Request(cluster)); err != nil {
			return "", err
		}
	}
	digest, err := Digest(digests)
	return "fleet/" + digest, err
}

// Fleet returns the status of each cluster in a run of WorkflowFleet. A worker must answer, as for Progress.
func (r *Run) Fleet(ctx context.Context) (fleet Fleet, err error) {
	_, err = r.query(ctx, QueryFleet, &fleet)
	return fleet, err
}

// Member is a handle on the run of one of a fleet's clusters, which must have started.
func (r *Run) Member(fleet Fleet, member FleetMember) *Run {
	return r.client.attached(RunInfo{RunRef: *member.Run, Workflow: fleet.Workflow})
}

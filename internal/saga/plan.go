package saga

import (
	"encoding/json"
	"time"

	"github.com/slipway/slipway/api"
)

// Activities that belong to no one resource.
const (
	ActivityIdentify    = "plan.Identify"    // the spec's JSON -> api.Target
	ActivityPlan        = "plan.Make"        // Request -> Plan
	ActivityOutputs     = "plan.Outputs"     // Request -> api.Outputs
	ActivityPlatform    = "plan.Platform"    // Request -> api.Platform
	ActivityVersions    = "plan.Versions"    // Request -> api.Versions
	ActivityPermissions = "plan.Permissions" // Request -> api.Permissions
	ActivityList        = "plan.List"        // api.ListInput -> api.Clusters
	ActivityWorkerInfo  = "worker.Info"      // api.WorkerInfoInput -> api.WorkerInfo
	ActivityLockHolder  = "lock.Holder"      // a workflow ID -> api.Error
)

// Mode is what a plan is to do with a saga's resources.
type Mode string

// The modes.
const (
	Converge Mode = ""        // make the cloud match
	Adopt    Mode = "adopt"   // mark what exists and bears no mark
	Release  Mode = "release" // take the marks off
)

// Identification asks which cluster a spec names.
type Identification struct {
	Spec json.RawMessage `json:"spec"`
	// Full validates every key, not only those that name the cluster.
	Full bool `json:"full,omitempty"`
}

// Request asks for a plan, or for a report on a cluster.
type Request struct {
	Run  Run      `json:"run"`
	Spec api.Spec `json:"spec"`
	Mode Mode     `json:"mode,omitempty"`
	// Options is the saga's own input, beyond the spec.
	Options json.RawMessage `json:"options,omitempty"`
	// Preview means that nothing will be written, so a missing right to write is only a warning.
	Preview bool `json:"preview,omitempty"`
	// Patient means that the run has written already, so it waits out an outage.
	Patient bool `json:"patient,omitempty"`
}

// Plan is a saga's work, recorded in history: a running workflow never consults a blueprint again.
type Plan struct {
	Target    api.Target    `json:"target"`
	Steps     []Step        `json:"steps"`
	Unchanged int           `json:"unchanged"`
	Warnings  []api.Finding `json:"warnings,omitempty"`
	Searched  []string      `json:"searched,omitempty"`
	// Retained is what the plan would remove if somebody else were not using it.
	Retained []api.Leftover `json:"retained,omitempty"`
	Digest   string         `json:"digest"`
	Budgets  Budgets        `json:"budgets"`
}

// Step is one change to one resource. Needs, After and Within name other steps, and mean what they do in Info.
type Step struct {
	api.Change
	Kind    Kind          `json:"kind"`
	Needs   []string      `json:"needs,omitempty"`
	After   []string      `json:"after,omitempty"`
	Within  string        `json:"within,omitempty"`
	Serial  string        `json:"serial,omitempty"`
	Timeout time.Duration `json:"timeout,omitempty"`
	// DeleteTimeout, if set, takes Timeout's place for a removal.
	DeleteTimeout time.Duration `json:"delete_timeout,omitempty"`

	Want json.RawMessage `json:"want"`
	// Before is what an undo restores; empty if the resource was absent or unreadable.
	Before json.RawMessage `json:"before,omitempty"`
	// Mark is the one that a release takes off.
	Mark *Mark `json:"mark,omitempty"`
	// Revives means that the step brings back something soft-deleted, which its undo must not purge.
	Revives bool `json:"revives,omitempty"`
	NoUndo  bool `json:"no_undo,omitempty"`
	Repeats bool `json:"repeats,omitempty"`
}

// Public is the plan as callers see it.
func (p Plan) Public() api.Plan {
	changes := make([]api.Change, len(p.Steps))
	for i, step := range p.Steps {
		changes[i] = step.Change
	}
	return api.Plan{
		Target: p.Target, Changes: changes, Unchanged: p.Unchanged,
		Warnings: p.Warnings, Searched: p.Searched, Digest: p.Digest,
	}
}

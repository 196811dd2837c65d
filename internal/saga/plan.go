package saga

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/slipway/slipway/api"
)

// Baseline says who had written to a cluster when a plan was made.
type Baseline struct {
	// Runs are those that its marks name.
	Runs []string `json:"runs,omitempty"`
	// Unread are the resource types whose marks could not all be read.
	Unread []ResourceType `json:"unread,omitempty"`
}

// Plan is a saga's work, recorded in history: a running workflow never consults a blueprint again.
type Plan struct {
	Target    api.Target    `json:"target"`
	Steps     Steps         `json:"steps"`
	Unchanged int           `json:"unchanged"`
	Warnings  []api.Finding `json:"warnings,omitempty"`
	Searched  []string      `json:"searched,omitempty"`
	// Retained is what the plan would remove if somebody else were not using it.
	Retained []api.Leftover `json:"retained,omitempty"`
	Digest   string         `json:"digest"`
	Budgets  Budgets        `json:"budgets"`
	// Baseline lets a rollback tell whether another run has written since.
	Baseline *Baseline `json:"baseline,omitempty"`
	// New means that nothing of the cluster exists yet.
	New bool `json:"new,omitempty"`
	// Destroys means that it is the plan of a destroy.
	Destroys bool `json:"destroys,omitempty"`
	// Confirm asks for a second plan at the end, since a list may have hidden something from this one.
	Confirm bool `json:"confirm,omitempty"`
	// Parallel, if set, caps the steps in flight, whose inputs must fit in one message together.
	Parallel int `json:"parallel,omitempty"`
	// NeedsAccess means that the saga must get Run.Access, or learn that it cannot, and plan again.
	NeedsAccess bool `json:"needs_access,omitempty"`
	// Later is set if other sagas may follow this one.
	Later *Later `json:"later,omitempty"`
}

// Later says which sagas may follow, and how they can be planned ahead.
type Later struct {
	api.LaterStages
	// NeedsAccess means that they need Run.Access.
	NeedsAccess bool `json:"needs_access,omitempty"`
	// AccessAfter is the address of the resource that issues it, which may be ready long before the saga ends.
	AccessAfter string `json:"access_after,omitempty"`
}

// IfDenied is what a step does if it may not read its resource.
type IfDenied string

// The choices. The two that skip are for a step that is not known to need a change.
const (
	FailIfDenied IfDenied = ""
	SkipAtOnce   IfDenied = "skip"
	SkipAtLast   IfDenied = "wait" // the same plan grants a right, which takes time to spread
)

// Step is one change to one resource. Needs, After and Within name other steps, and mean what they do in Info.
type Step struct {
	api.Change
	Type    ResourceType  `json:"kind"`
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
	// Mark is the one that an undo puts back.
	Mark *Mark `json:"mark,omitempty"`
	// Recovers means that the step brings back something soft-deleted, which its undo must not purge.
	Recovers            bool `json:"revives,omitempty"`
	NoUndo              bool `json:"no_undo,omitempty"`
	NonIdempotentCreate bool `json:"repeats,omitempty"`

	IfDenied     IfDenied `json:"if_denied,omitempty"`
	LeavesBehind []string `json:"leaves,omitempty"`
}

// Writes reports whether the step is known to change what Slipway tracks. A wait does not.
func (s Step) Writes() bool { return !s.NoUndo && s.Action != api.ActionUnknown }

// Pending is the step's line of progress before it starts.
func (s Step) Pending(saga Name) api.StepProgress {
	return api.StepProgress{
		Saga:   string(saga),
		Step:   s.Step,
		Action: s.Action,
		Wait:   s.Wait,
		State:  api.StepPending,
		Needs:  slices.Concat(s.Needs, s.After),
	}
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
		Destroys: p.Destroys,
	}
}

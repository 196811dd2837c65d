package planner

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/driver"
	"github.com/slipway/slipway/internal/protocol"
	"github.com/slipway/slipway/internal/saga"
)

// planBuilder is a plan in the making.
type planBuilder struct {
	handlers map[saga.ResourceType]driver.Handler
	keys     Keys
	request  protocol.Request
	existing driver.Existing
	desired  Desired
	// seen is all that was read, and items those of them that the plan concerns.
	seen, items []*Item
	// unlisted are the types that could not be listed.
	unlisted []saga.ResourceType
	retained []api.Leftover
	Findings
}

// build turns the decisions into the plan that history records.
func (b *planBuilder) build(budgets saga.Budgets) (plan saga.Plan, err error) {
	run, changes := b.request.Run, b.changes()
	plan = saga.Plan{
		Target:    run.Target,
		Unchanged: len(b.items) - len(changes) - len(b.retained),
		Warnings:  b.Warnings,
		Retained:  b.retained,
		Budgets:   budgets,
		Baseline:  b.baseline(),
		Confirm:   run.Saga == saga.Destroy,
		Destroys:  run.Saga == saga.Destroy && b.request.Mode == protocol.Converge,
		Later:     &saga.Later{LaterStages: b.desired.Later, AccessAfter: b.desired.AccessAfter},
	}
	plan.NeedsAccess = b.desired.NeedsAccess
	plan.New = b.request.Mode == protocol.Converge && run.Saga == saga.Apply &&
		len(plan.Baseline.Runs) == 0 && b.existing == driver.Existing{}
	if len(b.items) == 0 {
		plan.Searched = b.desired.Searched
	}
	if plan.Steps, err = b.steps(); err != nil {
		return saga.Plan{}, err
	}
	if plan.Digest, err = digest(run.Target, changes); err != nil {
		return saga.Plan{}, err
	}
	return plan, fit(&plan)
}

// decideAll decides what to do with each resource that was read.
func (b *planBuilder) decideAll() {
	count := len(b.desired.Wanted) + len(b.desired.Temporary)
	wanted, others := b.seen[:count], b.seen[count:]
	b.items = slices.Clone(wanted)
	for i, item := range others {
		if b.unwanted(item, i < len(b.desired.Unwanted)) {
			b.items = append(b.items, item)
		}
	}
	name(b.items)
	for _, item := range wanted {
		b.decide(item)
	}
	b.recreateChildren(wanted)
	b.allowSkippingUnread(wanted)
	b.followEarlierSagas(wanted)
	for _, item := range wanted[len(b.desired.Wanted):] {
		b.items = append(b.items, &Item{
			Step: item.Step + " (removal)", Resource: item.Resource, info: item.info,
			Action: api.ActionDelete, note: "it is needed only during the run",
			Inspection: driver.Inspection{
				Observation: driver.Observation[saga.Resource]{Mark: new(b.request.Run.Mark())},
			},
		})
	}
}

// name gives each item a step ID of its own.
func name(items []*Item) {
	taken := map[string]int{}
	for _, item := range items {
		item.Step = string(item.info.Type) + "/" + item.info.Name
		if taken[item.Step]++; taken[item.Step] > 1 {
			item.Step = fmt.Sprintf("%s (%d)", item.Step, taken[item.Step])
		}
	}
}

func (b *planBuilder) changes() []Item {
	var changes []Item
	for _, item := range b.items {
		if item.Action != "" {
			changes = append(changes, *item)
		}
	}
	return changes
}

func (b *planBuilder) steps() ([]saga.Step, error) {
	placed, err := order(b.items)
	if err != nil {
		return nil, err
	}
	steps := make([]saga.Step, len(placed))
	for i, p := range placed {
		item := p.item
		step := saga.Step{
			Change: api.Change{
				Step: item.Step, Address: item.info.Address, Action: item.Action, Note: item.note,
				SchedulesDeletion: item.info.SchedulesDeletion,
			},
			Type:                item.info.Type,
			Needs:               p.needs,
			After:               p.after,
			Within:              p.within,
			Serial:              item.info.Serial,
			Timeout:             item.info.Timeout,
			DeleteTimeout:       item.info.DeleteTimeout,
			NoUndo:              item.info.Ownership == saga.Untracked,
			NonIdempotentCreate: item.info.NonIdempotentCreate,
			IfDenied:            item.IfDenied,
			LeavesBehind:        item.info.LeavesBehind,
		}
		if step.Want, err = json.Marshal(item.Resource); err != nil {
			return nil, err
		}
		switch item.Action {
		case api.ActionCreate, api.ActionReplace:
			step.Fields, step.Recovers = item.Fields, item.State == driver.PartlyDeleted
			step.Irreversible = item.Action == api.ActionReplace && item.replacedForChange() &&
				!b.request.Run.Made(item.Mark)
		case api.ActionUpdate:
			step.Fields, step.Deletes = item.Fields, item.info.Deletes
			step.Irreversible = item.Irreversible || step.Deletes != ""
			if !b.request.Run.Made(item.Mark) {
				step.Mark = item.Mark
				step.Before, err = json.Marshal(item.Have)
			}
		case api.ActionDelete:
			step.Irreversible = !b.request.Run.Made(item.Mark)
		case api.ActionRelease:
			step.Mark = item.Mark
		}
		if err != nil {
			return nil, err
		}
		step.Change = item.describe(step.Change)
		steps[i] = step
	}
	return steps, nil
}

// digest covers what a person agrees to, and leaves out what depends on who asks.
func digest(target api.Target, changes []Item) (string, error) {
	type agreed struct {
		Cluster  string
		Action   api.Action
		Fields   []api.FieldChange
		Resource saga.Resource
	}
	all := []agreed{{Cluster: target.Cluster()}}
	for _, item := range changes {
		if item.Action != api.ActionUnknown && !item.info.ExcludeFromDigest {
			all = append(all, agreed{Action: item.Action, Fields: item.Fields, Resource: item.Resource})
		}
	}
	return api.Digest(all)
}

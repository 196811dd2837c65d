package planner

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/driver"
	"github.com/slipway/slipway/internal/saga"
)

// draft is a plan in the making.
type draft struct {
	handlers map[saga.Kind]driver.Handler
	request  saga.Request
	items    []*Item
	retained []api.Leftover
	Verdict
}

func (p *Planner) plan(ctx context.Context, kind Kind, request saga.Request) (saga.Plan, error) {
	survey, err := kind.Survey(ctx, request)
	if err == nil && p.Shared != nil {
		err = p.Shared(request, &survey)
	}
	if err != nil {
		return saga.Plan{}, err
	}
	d := &draft{handlers: p.Handlers, request: request, Verdict: survey.Verdict}
	if err := d.observe(ctx, survey); err != nil {
		return saga.Plan{}, err
	}
	if err := d.spareOccupied(ctx); err != nil {
		return saga.Plan{}, err
	}
	changes := d.changes()
	d.Add(kind.Preflight(ctx, request, changes))
	if len(d.Refusals) > 0 {
		return saga.Plan{}, &api.Error{Type: api.Refused, Message: "the plan cannot be carried out", Findings: d.Refusals}
	}

	plan := saga.Plan{Target: request.Run.Target, Warnings: d.Warnings, Retained: d.retained, Budgets: p.Budgets}
	if plan.Steps, err = d.steps(); err != nil {
		return saga.Plan{}, err
	}
	plan.Unchanged = len(d.items) - len(changes) - len(d.retained)
	if len(d.items) == 0 {
		plan.Searched = survey.Searched
	}
	plan.Digest, err = digest(request.Run.Target, changes)
	return plan, err
}

// observe reads all that the survey names, and decides what to do with each.
func (d *draft) observe(ctx context.Context, survey Survey) error {
	resources := slices.Concat(survey.Wanted, survey.Scaffolding)
	var (
		wanted, others []*Item
		reads          errgroup.Group
	)
	reads.Go(func() (err error) {
		wanted, err = d.inspect(ctx, resources, driver.Handler.Compare)
		return err
	})
	reads.Go(func() error {
		found, err := d.sweep(ctx, survey, slices.Concat(resources, survey.Unwanted))
		if err == nil {
			others, err = d.inspect(ctx, slices.Concat(survey.Unwanted, found), driver.Handler.Observe)
		}
		return err
	})
	if err := reads.Wait(); err != nil {
		return err
	}

	d.items = wanted
	for i, item := range others {
		if d.unwanted(item, i < len(survey.Unwanted)) {
			d.items = append(d.items, item)
		}
	}
	name(d.items)
	for _, item := range wanted {
		d.decide(item)
	}
	for _, item := range wanted[len(survey.Wanted):] {
		d.items = append(d.items, &Item{
			Step: item.Step + " (removal)", Resource: item.Resource, info: item.info,
			Action: api.ActionDelete, note: "it is needed only during the run",
			Inspection: driver.Inspection{Observation: driver.Observation[saga.Resource]{Mark: new(d.request.Run.Mark())}},
		})
	}
	return nil
}

// name gives each item a step ID of its own.
func name(items []*Item) {
	taken := map[string]int{}
	for _, item := range items {
		item.Step = string(item.info.Kind) + "/" + item.info.Name
		if taken[item.Step]++; taken[item.Step] > 1 {
			item.Step = fmt.Sprintf("%s (%d)", item.Step, taken[item.Step])
		}
	}
}

func (d *draft) changes() []Item {
	var changes []Item
	for _, item := range d.items {
		if item.Action != "" {
			changes = append(changes, *item)
		}
	}
	return changes
}

func (d *draft) steps() ([]saga.Step, error) {
	placed, err := order(d.items)
	if err != nil {
		return nil, err
	}
	steps := make([]saga.Step, len(placed))
	for i, p := range placed {
		item := p.item
		step := saga.Step{
			Change: api.Change{Step: item.Step, Address: item.info.Address, Action: item.Action, Note: item.note},
			Kind:   item.info.Kind, Needs: p.needs, After: p.after, Within: p.within,
			Serial: item.info.Serial, Timeout: item.info.Timeout, DeleteTimeout: item.info.DeleteTimeout,
			NoUndo: item.info.Unowned, Repeats: item.info.Repeats,
		}
		if step.Want, err = json.Marshal(item.Resource); err != nil {
			return nil, err
		}
		switch item.Action {
		case api.ActionCreate, api.ActionReplace:
			step.Fields, step.Revives = item.Fields, item.State == driver.Remnant
		case api.ActionUpdate:
			step.Fields, step.Irreversible = item.Fields, item.Irreversible
			if !d.request.Run.Made(item.Mark) {
				step.Before, err = json.Marshal(item.Have)
			}
		case api.ActionDelete:
			step.Irreversible = !d.request.Run.Made(item.Mark)
		case api.ActionRelease:
			step.Mark = item.Mark
		}
		if err != nil {
			return nil, err
		}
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
		if item.Action != api.ActionUnknown && !item.info.Personal {
			all = append(all, agreed{Action: item.Action, Fields: item.Fields, Resource: item.Resource})
		}
	}
	return api.Digest(all)
}

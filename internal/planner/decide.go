package planner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/driver"
	"github.com/slipway/slipway/internal/protocol"
	"github.com/slipway/slipway/internal/saga"
)

// decide sets the action for a resource that the saga wants.
func (b *planBuilder) decide(item *Item) {
	run := b.request.Run
	if b.keys != nil {
		item.key = func(change api.FieldChange) Key { return b.keys(b.request, item.Resource, change) }
	}
	switch {
	case b.request.Mode == protocol.Adopt:
		b.decideAdoption(item)
	case item.denied != nil:
		item.Action, item.note = api.ActionUnknown, "it cannot be read: "+item.denied.Message
	case item.State == driver.PartlyDeleted && !run.Owns(item.Mark):
		b.Refuse(item.Step, driver.ForeignSoftDeleted.Message, driver.ForeignSoftDeleted.Cure)
	case !item.State.Exists():
		item.Action = api.ActionCreate
	case item.info.Ownership == saga.Untracked || run.Owns(item.Mark):
		b.decideUpdate(item)
	case item.info.Ownership != saga.Reusable:
		b.refuseForeign(item)
	}
}

func (b *planBuilder) refuseForeign(item *Item) {
	if item.Mark != nil {
		b.Refuse(item.Step, item.info.Address+" belongs to another Slipway cluster",
			"Choose another name for it in the profile.")
		return
	}
	b.Refuse(item.Step, "it exists, and Slipway did not create it",
		"Take it over with `slipway adopt`, or choose another name in the profile.")
}

func (b *planBuilder) decideUpdate(item *Item) {
	switch {
	case item.State == driver.Deleting:
		item.Action, item.note = api.ActionCreate, "it is being deleted, and will be made again"
	case item.Unusable:
		item.Action, item.note = api.ActionReplace, "its creation failed, and the service will now only delete it"
	case len(item.Immutable) > 0 && item.State == driver.Failed && b.request.Run.Made(item.Mark):
		item.Action, item.note = api.ActionReplace, "this run failed to create it"
	case item.replacedForChange():
		item.Action, item.note = api.ActionReplace, "it is deleted and made again, and all that is on it is lost"
	case len(item.Immutable) > 0:
		for _, change := range item.Immutable {
			b.refuseImmutable(item, change)
		}
	case item.State == driver.Failed:
		item.Action, item.note = api.ActionUpdate, strings.TrimSuffix("it has failed: "+item.Detail, ": Failed")
	case item.State == driver.Busy:
		item.Action, item.note = api.ActionUpdate, "it is not ready: "+item.Detail
	case item.Rollout == driver.RollingOut:
		// As an upgrade it runs last, so one that is stuck undoes no other change.
		item.Action, item.Irreversible, item.note = api.ActionUpdate, true, "its upgrade has not finished: "+item.Detail
	case item.Unresolved:
		item.Action, item.note = api.ActionUpdate, "it takes a value that is known only during the run"
	case len(item.Fields) > 0:
		item.Action = api.ActionUpdate
	}
}

func (b *planBuilder) decideAdoption(item *Item) {
	switch {
	case item.info.Ownership == saga.Untracked, b.request.Run.Owns(item.Mark):
	case item.denied != nil:
		b.Warn(item.Step, "it cannot be read, so it is not adopted: "+item.denied.Message, item.denied.Cure)
	case !item.State.Exists():
	case item.Mark != nil && item.info.Ownership != saga.Reusable:
		b.refuseForeign(item)
	case item.Mark != nil || !b.handlers[item.info.Type].CanMark():
	case len(item.Immutable) > 0 && item.info.Ownership == saga.Reusable:
		b.Warn(item.Step, "it differs from the profile in "+item.Subject(item.Immutable[0].Field)+
			", which cannot change, so it is used as it is and not adopted", "")
	case len(item.Immutable) > 0 && !item.replacedForChange():
		b.refuseAdoption(item)
	default:
		item.Action = api.ActionAdopt
		if len(item.Fields) > 0 {
			fields := make([]string, len(item.Fields))
			for i, change := range item.Fields {
				fields[i] = cmp.Or(item.keyOf(change).Name, change.Field)
			}
			item.note = "it differs from the profile in " + strings.Join(fields, ", ")
		}
	}
}

// unwanted decides on a resource that the saga does not want, and reports whether the plan concerns it.
func (b *planBuilder) unwanted(item *Item, named bool) bool {
	run := b.request.Run
	everything := named || run.Saga == saga.Destroy
	switch {
	case item.denied != nil:
		if !slices.Contains(b.desired.Optional, item.info.Type) {
			b.unread(item.info.Address, item.denied, named || b.mustFindAll())
		}
		return false
	case b.request.Mode == protocol.Adopt, item.State == driver.Absent, !run.Owns(item.Mark),
		item.info.Ownership == saga.Patched:
		return false
	}
	// From here on it is what the cloud holds that counts, whatever the profile says.
	item.Resource, item.info = item.Have, item.Have.Info()
	switch {
	case b.request.Mode == protocol.Release:
		item.Action = api.ActionRelease
		return item.State.Exists() && b.handlers[item.info.Type].CanMark()
	case !everything &&
		(item.Mark.Saga != run.Saga || item.info.KeepUntilDestroy || item.State == driver.PartlyDeleted):
		return false
	}
	item.Action = api.ActionDelete
	return true
}

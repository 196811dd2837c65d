package planner

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/driver"
)

// retainOccupied takes out of the removals each container that holds, or may hold, somebody else's
// object, and all that it needs.
func (b *planBuilder) retainOccupied(ctx context.Context) error {
	occupants, unseen := make([][]driver.Occupant, len(b.items)), make([]*driver.Fault, len(b.items))
	err := each(ctx, b.items, func(i int, item *Item) (err error) {
		if item.Action == api.ActionDelete && item.State.Exists() {
			occupants[i], err = b.handlers[item.info.Type].Occupants(ctx, b.request.Run, item.Resource)
		}
		if fault, ok := errors.AsType[*driver.Fault](err); ok && (fault.Denied || fault.Class == driver.Retained) {
			unseen[i], err = fault, nil
		}
		return err
	})
	index := indexOf(b.items)
	for i, item := range b.items {
		var addresses []string
		for _, occupant := range occupants[i] {
			if occupant.Blocks {
				b.Refuse(item.Step, "it is in use by "+occupant.Address+", which Slipway did not create",
					"Remove that first.")
			}
			if !occupant.Ours {
				addresses = append(addresses, occupant.Address)
			}
		}
		switch fault := unseen[i]; {
		case len(addresses) > 0:
			b.retain(index, item, "it holds what Slipway did not create: "+strings.Join(addresses, ", "))
		case fault != nil && fault.Denied:
			b.unread("what "+item.Step+" holds", fault, true)
		case fault != nil:
			b.retain(index, item, fault.Message)
		}
	}
	b.guardUnreadChildren(index)
	return err
}

// guardUnreadChildren reports each optional resource that could not be read, and whose parent stays and so will not
// take it along. The plan is refused if it would delete the access that a later run needs to remove that resource.
func (b *planBuilder) guardUnreadChildren(index index) {
	for _, item := range b.seen {
		parentStays := slices.ContainsFunc(b.retained, func(kept api.Leftover) bool {
			return strings.EqualFold(kept.Address, item.info.Within)
		})
		if item.denied != nil && parentStays && slices.Contains(b.desired.Optional, item.info.Type) {
			deleted := func(need *Item) bool { return need.Action == api.ActionDelete }
			b.unread(item.info.Address, item.denied, slices.ContainsFunc(index.find(item.info.Needs), deleted))
		}
	}
}

func (b *planBuilder) retain(index index, item *Item, reason string) {
	if item.Action != api.ActionDelete {
		return
	}
	item.Action = ""
	b.retained = append(b.retained, api.Leftover{Step: item.Step, Address: item.info.Address, Reason: reason})
	b.Warn(item.Step, "it stays: "+reason, "")
	for _, need := range index.find(item.info.Needs, item.info.Within) {
		b.retain(index, need, item.Step+" needs it")
	}
}

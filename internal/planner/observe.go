package planner

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/driver"
	"github.com/slipway/slipway/internal/saga"
)

const (
	// fanOut caps the resources that a plan reads at once. Most share a list, so the requests are far fewer.
	fanOut = 128
	// bulkFanOut takes its place in a fleet, whose plans run side by side and would fill the worker's memory.
	bulkFanOut = 12
	// lagPause spaces the tries of a plan whose reads disagree.
	lagPause = time.Second
)

// each calls do for every element, many at once, and returns the first error.
func each[T any](ctx context.Context, elements []T, do func(int, T) error) error {
	var group errgroup.Group
	if group.SetLimit(fanOut); driver.IsBulk(ctx) {
		group.SetLimit(bulkFanOut)
	}
	for i, element := range elements {
		group.Go(func() error { return do(i, element) })
	}
	return group.Wait()
}

// denial returns the fault if err says that the caller lacks a right.
func denial(err error) *driver.Fault {
	if fault, ok := errors.AsType[*driver.Fault](err); ok && fault.Denied {
		return fault
	}
	return nil
}

// observe reads every resource that the saga names, and every one that its search finds.
func (b *planBuilder) observe(ctx context.Context, readsMayLag bool) error {
	resources := slices.Concat(b.desired.Wanted, b.desired.Temporary)
	var (
		wanted, others []*Item
		listed         []saga.Resource
		reads          errgroup.Group
	)
	reads.Go(func() (err error) {
		wanted, err = b.inspect(ctx, resources, driver.Handler.Compare)
		return err
	})
	reads.Go(func() (err error) {
		if listed, err = b.search(ctx); err == nil {
			found := unknown(slices.Concat(listed, b.desired.Candidates), slices.Concat(resources, b.desired.Unwanted))
			others, err = b.inspect(ctx, slices.Concat(b.desired.Unwanted, found), driver.Handler.Observe)
		}
		return err
	})
	if err := reads.Wait(); err != nil {
		return err
	}
	b.seen = slices.Concat(wanted, others)
	if b.request.Confirming || !readsMayLag {
		return nil
	}
	if conflict := b.laggingRead(listed, wanted); conflict != "" {
		return &driver.Fault{Class: driver.Unavailable, After: lagPause, Message: conflict}
	}
	return nil
}

// laggingRead describes a read by ID that disagrees with a list, if there is one. One of the two lags,
// which soon passes.
func (b *planBuilder) laggingRead(listed []saga.Resource, wanted []*Item) string {
	index := indexOf(b.seen)
	for _, resource := range listed {
		for _, item := range index.find(nil, resource.Info().Address) {
			if item.denied == nil && item.State == driver.Absent {
				return item.info.Address + " is listed, but a read does not find it"
			}
		}
	}
	// An empty list would hide what the spec has dropped.
	run, answered := b.request.Run, append(saga.TypesOf(listed...), b.unlisted...)
	for _, item := range wanted {
		t := item.info.Type
		searched := b.desired.Search != nil && b.desired.Search(t) && b.handlers[t].CanFind(run, item.Resource)
		if searched && !slices.Contains(answered, t) && item.State.Exists() && run.Owns(item.Mark) {
			return item.info.Address + " exists, but the list of its type is empty"
		}
	}
	return ""
}

type inspector func(driver.Handler, context.Context, saga.Run, saga.Resource) (driver.Inspection, error)

// inspect reads each resource. One that the caller may not read is noted as denied.
func (b *planBuilder) inspect(ctx context.Context, resources []saga.Resource, look inspector) ([]*Item, error) {
	items := make([]*Item, len(resources))
	return items, each(ctx, resources, func(i int, resource saga.Resource) (err error) {
		item := &Item{Resource: resource, info: resource.Info()}
		items[i] = item
		handler, ok := b.handlers[item.info.Type]
		if item.handler = handler; !ok {
			return Refused(api.Finding{
				Subject: item.info.Address, Message: "this kind has no driver for it: this is a bug in Slipway",
				Cure: "Add the driver of " + string(item.info.Type) + " to the kind's definition.",
			})
		}
		item.Inspection, err = look(handler, ctx, b.request.Run, resource)
		if item.denied = denial(err); item.denied != nil {
			return nil
		}
		return err
	})
}

func (b *planBuilder) searchedTypes() []saga.ResourceType {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(b.handlers)), func(t saga.ResourceType) bool {
		return b.desired.Search == nil || !b.desired.Search(t)
	})
}

// search lists the resources of the types that the saga searches.
func (b *planBuilder) search(ctx context.Context) ([]saga.Resource, error) {
	types := b.searchedTypes()
	found := make([][]saga.Resource, len(types))
	denials := make([]*driver.Fault, len(types))
	err := each(ctx, types, func(i int, t saga.ResourceType) (err error) {
		found[i], err = b.handlers[t].Find(ctx, b.request.Run)
		if denials[i] = denial(err); denials[i] != nil {
			return nil
		}
		return err
	})
	if b.desired.Unread != nil {
		b.unread("the cluster", b.desired.Unread, b.mustFindAll())
	}
	for i, fault := range denials {
		if fault != nil {
			b.unlisted = append(b.unlisted, types[i])
		}
	}
	b.reportUnlisted(types, denials)
	return slices.Concat(found...), err
}

// reportUnlisted reports each denial once, with all the types that it hides: one list serves many.
func (b *planBuilder) reportUnlisted(types []saga.ResourceType, denials []*driver.Fault) {
	hidden := map[driver.Fault][]string{}
	for i, fault := range denials {
		if fault != nil && !slices.Contains(b.desired.Optional, types[i]) {
			hidden[*fault] = append(hidden[*fault], string(types[i]))
		}
	}
	byMessage := func(x, y driver.Fault) int { return strings.Compare(x.Message, y.Message) }
	for _, fault := range slices.SortedFunc(maps.Keys(hidden), byMessage) {
		b.unread(strings.Join(hidden[fault], ", "), &fault, b.mustFindAll())
	}
}

// unknown returns each candidate once, leaving out those that are known already.
func unknown(candidates, known []saga.Resource) []saga.Resource {
	seen := map[string]bool{}
	fresh := func(resource saga.Resource) bool {
		key := strings.ToLower(resource.Info().Address)
		first := !seen[key]
		seen[key] = true
		return first
	}
	for _, resource := range known {
		fresh(resource)
	}
	candidates = slices.DeleteFunc(candidates, func(resource saga.Resource) bool { return !fresh(resource) })
	// Services list in any order; a plan, and so its digest, has one.
	slices.SortFunc(candidates, func(a, b saga.Resource) int {
		return strings.Compare(strings.ToLower(a.Info().Address), strings.ToLower(b.Info().Address))
	})
	return candidates
}

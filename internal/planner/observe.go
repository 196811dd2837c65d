package planner

import (
	"context"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/slipway/slipway/internal/driver"
	"github.com/slipway/slipway/internal/saga"
)

// fanOut caps a plan's concurrent reads.
const fanOut = 16

// each calls do for every element at once, and returns the first error.
func each[T any](elements []T, do func(int, T) error) error {
	var group errgroup.Group
	group.SetLimit(fanOut)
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

type inspector func(driver.Handler, context.Context, saga.Run, saga.Resource) (driver.Inspection, error)

// inspect reads each resource. One that the caller may not read is noted as denied.
func (d *draft) inspect(ctx context.Context, resources []saga.Resource, look inspector) ([]*Item, error) {
	items := make([]*Item, len(resources))
	return items, each(resources, func(i int, resource saga.Resource) (err error) {
		item := &Item{Resource: resource, info: resource.Info()}
		items[i] = item
		item.Inspection, err = look(d.handlers[item.info.Kind], ctx, d.request.Run, resource)
		if item.denied = denial(err); item.denied != nil {
			return nil
		}
		return err
	})
}

// sweep lists the survey's candidates, leaving out those that are known already.
func (d *draft) sweep(ctx context.Context, survey Survey, known []saga.Resource) ([]saga.Resource, error) {
	kinds := survey.Sweep
	found := make([][]saga.Resource, len(kinds))
	denials := make([]*driver.Fault, len(kinds))
	err := each(kinds, func(i int, kind saga.Kind) (err error) {
		found[i], err = d.handlers[kind].Find(ctx, d.request.Run)
		if denials[i] = denial(err); denials[i] != nil {
			return nil
		}
		return err
	})
	for i, fault := range denials {
		if fault != nil && d.request.Run.Saga == saga.Destroy {
			d.Warn(string(kinds[i]), "cannot be searched for marks: "+fault.Message, fault.Cure)
		}
	}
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
	candidates := slices.DeleteFunc(slices.Concat(append(found, survey.Candidates)...), func(resource saga.Resource) bool { return !fresh(resource) })
	// Services list in any order; a plan, and so its digest, has one.
	slices.SortFunc(candidates, func(a, b saga.Resource) int {
		return strings.Compare(strings.ToLower(a.Info().Address), strings.ToLower(b.Info().Address))
	})
	return candidates, err
}

package planner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slipway/slipway/api"
)

// index finds items by the addresses that they answer to.
type index map[string][]*Item

func indexOf(items []*Item) index {
	byAddress := index{}
	for _, item := range items {
		for _, address := range append([]string{item.info.Address}, item.info.Provides...) {
			key := strings.ToLower(address)
			byAddress[key] = append(byAddress[key], item)
		}
	}
	return byAddress
}

func (x index) find(addresses []string, more ...string) []*Item {
	var found []*Item
	for _, address := range slices.Concat(addresses, more) {
		found = append(found, x[strings.ToLower(address)]...)
	}
	return found
}

// placement is a changing item, and the steps that it depends on.
type placement struct {
	item         *Item
	needs, after []string
	within       string
}

// order returns the changing items, each after those that it depends on.
func order(items []*Item) ([]placement, error) {
	var (
		byAddress = indexOf(items)
		placed    []placement
		visited   = map[*Item]bool{}
		finished  = map[*Item]bool{}
		place     func(*Item) error
	)
	place = func(item *Item) error {
		switch {
		case finished[item]:
			return nil
		case visited[item]:
			return fmt.Errorf("%s depends on itself: this is a fault in Slipway's blueprint", item.Step)
		}
		visited[item] = true
		p := placement{item: item}
		needs := byAddress.dependencies(item, false)
		for _, other := range byAddress.dependencies(item, true) {
			if err := place(other); err != nil {
				return err
			}
			if slices.Contains(needs, other) {
				p.needs = append(p.needs, other.Step)
			} else {
				p.after = append(p.after, other.Step)
			}
			if strings.EqualFold(other.info.Address, item.info.Within) {
				p.within = other.Step
			}
		}
		finished[item] = true
		placed = append(placed, p)
		return nil
	}
	for _, item := range items {
		if item.Action == "" {
			continue
		}
		if err := place(item); err != nil {
			return nil, err
		}
	}
	return placed, nil
}

// dependencies are the nearest changing items that one depends on, looking
// through those that the plan leaves alone. Removals depend only on removals,
// and the rest only on the rest: the runner puts removals last.
func (x index) dependencies(item *Item, withAfter bool) []*Item {
	var (
		found  []*Item
		seen   = map[*Item]bool{item: true}
		follow func(*Item)
	)
	removal := item.Action == api.ActionDelete
	follow = func(from *Item) {
		addresses := from.info.Needs
		if withAfter && !removal {
			addresses = slices.Concat(addresses, from.info.After)
		}
		for _, next := range x.find(addresses, from.info.Within) {
			if seen[next] {
				continue
			}
			seen[next] = true
			switch {
			case next.Action == "":
				follow(next)
			case (next.Action == api.ActionDelete) == removal:
				found = append(found, next)
			}
		}
	}
	follow(item)
	return found
}

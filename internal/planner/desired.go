package planner

import (
	"slices"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/driver"
	"github.com/slipway/slipway/internal/saga"
)

// Desired is what one saga wants of the cloud.
type Desired struct {
	// Wanted is created, or made to match.
	Wanted []saga.Resource
	// Unwanted is deleted if it has the cluster's mark.
	Unwanted []saga.Resource
	// Temporary is created with Wanted, and deleted at the end of the run.
	Temporary []saga.Resource
	// Search picks the resource types to list. What is found and not Wanted is deleted if this saga created it.
	// Destroy ignores Search: it lists every type, and deletes all that has the cluster's mark.
	Search TypeFilter
	// Candidates are treated as if the search had found them. They are read by a derived name, not listed.
	Candidates []saga.Resource
	// Optional lists the types that the plan may fail to read: each goes with its parent, or is known to be absent.
	Optional []saga.ResourceType
	// Unread is a denied read that may have hidden candidates.
	Unread *driver.Fault
	// Searched says, for people, where the search looks.
	Searched []string
	// Later says how the sagas that follow can be planned. The zero value means from the cluster.
	Later api.LaterStages
	// AccessAfter is the address of the resource that issues their credential, if slow steps follow it.
	AccessAfter string
	// NeedsAccess asks for a second plan, with a credential for the cluster.
	NeedsAccess bool
	Findings
}

// TypeFilter picks among the resource types of a kind's drivers.
type TypeFilter func(saga.ResourceType) bool

// Only picks the types of some resources, which may be zero values.
func Only(resources ...saga.Resource) TypeFilter {
	return func(t saga.ResourceType) bool { return slices.Contains(saga.TypesOf(resources...), t) }
}

// Except picks every type but those of some resources.
func Except(resources ...saga.Resource) TypeFilter {
	return func(t saga.ResourceType) bool { return !slices.Contains(saga.TypesOf(resources...), t) }
}

// EveryType picks them all.
func EveryType(saga.ResourceType) bool { return true }

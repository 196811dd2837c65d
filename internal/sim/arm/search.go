package arm

import (
	"slices"
	"strings"
)

// index keeps the cost of a request from growing with the clusters in other groups. Each set is by lower-case ID.
type index map[indexKey]map[string]*resource

// indexKey has a group, a subscription with a type, or the principal of role assignments with or without their scope.
type indexKey struct{ group, subscription, resourceType, principal, scope string }

// scopeKey ends the scope with a slash, so that the root's is not empty.
func scopeKey(principal, scope string) indexKey {
	return indexKey{principal: principal, scope: lower(scope) + "/"}
}

func keysOf(r *resource) []indexKey {
	place := parse(r.ID)
	keys := []indexKey{{subscription: place.Subscription, resourceType: lower(r.rules.Type)}}
	if place.Group != "" {
		keys = append(keys, indexKey{group: lower(place.Group)})
	}
	if r.rules.Type == roleAssignmentType { // which never changes its principal
		principal := r.Body.Str("properties.principalId")
		keys = append(keys, indexKey{principal: principal}, scopeKey(principal, r.scope()))
	}
	return keys
}

func (x index) add(r *resource) {
	for _, key := range keysOf(r) {
		if x[key] == nil {
			x[key] = map[string]*resource{}
		}
		x[key][lower(r.ID)] = r
	}
}

func (x index) remove(r *resource) {
	for _, key := range keysOf(r) {
		delete(x[key], lower(r.ID))
	}
}

// all returns the resources of a type ("" for every type) within a scope, by ID.
func (s *Service) all(resourceType, scope string) []*resource {
	return s.where(resourceType, scope, func(*resource) bool { return true })
}

// where is all for those that pass a test.
func (s *Service) where(resourceType, scope string, keep func(*resource) bool) (found []*resource) {
	search := func(set map[string]*resource) {
		for _, r := range set {
			if (resourceType == "" || strings.EqualFold(r.rules.Type, resourceType)) && within(r.ID, scope) && keep(r) {
				found = append(found, r)
			}
		}
	}
	place := parse(scope)
	if place.Group != "" {
		search(s.index[indexKey{group: lower(place.Group)}])
	}
	for key, set := range s.resources {
		switch {
		case place.Group != "", resourceType != "" && !strings.EqualFold(key, resourceType):
		case place.Subscription != "":
			search(s.index[indexKey{subscription: place.Subscription, resourceType: key}])
		default:
			search(set)
		}
	}
	slices.SortFunc(found, byID)
	return found
}

func byID(a, b *resource) int { return strings.Compare(a.ID, b.ID) }

// users returns the resources that keep r from being deleted.
func (s *Service) users(r *resource) (found []*resource) {
	subscription := parse(r.ID).Subscription
	for resourceType := range s.resources {
		for _, other := range s.index[indexKey{subscription: subscription, resourceType: resourceType}] {
			if other.rules.Uses == nil { // nor has any other of its type
				break
			}
			if containsFold(other.rules.Uses(other.Body), r.ID) {
				found = append(found, other)
			}
		}
	}
	slices.SortFunc(found, byID)
	return found
}

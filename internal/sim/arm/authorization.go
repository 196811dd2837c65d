package arm

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/slipway/slipway/internal/sim/core"
)

const (
	roleAssignmentType = "Microsoft.Authorization/roleAssignments"
	lockType           = "Microsoft.Authorization/locks"
	maxRoleAssignments = 4000
	// rolePropagation is how long a new assignment is refused.
	rolePropagation = 45 * time.Second
)

// access says which half of a role applies.
type access struct{ data bool }

var controlPlaneAccess, dataPlaneAccess = access{}, access{data: true}

func (s *Service) addAuthorization() {
	s.register(
		&rules{Type: roleDefinitionType, Stateless: true, Check: checkRoleDefinition},
		&rules{
			Type: roleAssignmentType, Stateless: true, Missing: "RoleAssignmentNotFound",
			Check: s.checkAssignment,
			Stored: func(w *write) {
				if w.Old == nil {
					w.resource.notUntil = s.world.In(rolePropagation)
				}
			},
		},
		&rules{
			Type: lockType, Stateless: true, Missing: "LockNotFound",
			Check: func(w *write) error {
				if level := w.Body.Str("properties.level"); level != "CanNotDelete" && level != "ReadOnly" {
					return invalid("InvalidLockLevel",
						"The lock level '%s' is neither CanNotDelete nor ReadOnly.", level)
				}
				return nil
			},
		},
	)
}

// scope returns the ID of what an extension resource is attached to.
func (r *resource) scope() string {
	return r.ID[:len(r.ID)-len("/providers//")-len(r.rules.Type)-len(r.Name)]
}

func (r *resource) roleGUID() string { return lastSegment(r.Body.Str("properties.roleDefinitionId")) }

// assignments returns a principal's role assignments, in no order.
func (s *Service) assignments(principalID string) []*resource {
	return slices.Collect(maps.Values(s.index[indexKey{principal: principalID}]))
}

// assignmentsOver returns those of a principal's role assignments that apply at a scope.
func (s *Service) assignmentsOver(principalID, scope string) (found []*resource) {
	for end := len(scope); end >= 0; end = strings.LastIndex(scope[:end], "/") {
		found = slices.AppendSeq(found, maps.Values(s.index[scopeKey(principalID, scope[:end])]))
	}
	return found
}

func (s *Service) allowed(principalID, action, scope string, a access) bool {
	return slices.ContainsFunc(s.assignmentsOver(principalID, scope), func(r *resource) bool {
		if core.Pending(r.notUntil) {
			return false
		}
		granted, _ := s.role(parse(scope).Subscription, r.roleGUID())
		return granted.permits(action, a)
	})
}

func (s *Service) member(principalID, subscriptionID string) bool {
	for _, r := range s.index[indexKey{principal: principalID}] {
		if within(r.ID, "/subscriptions/"+subscriptionID) {
			return true
		}
	}
	return false
}

// authorize checks one right; "" asks only for some role in the subscription.
func (s *Service) authorize(c *call, action, scope string) error {
	who := c.caller.ObjectID
	if action == "" && s.member(who, c.Subscription) ||
		action != "" && s.allowed(who, action, scope, controlPlaneAccess) {
		return nil
	}
	return core.Errorf(http.StatusForbidden, "AuthorizationFailed",
		"The client '%s' with object id '%s' does not have authorization to perform action '%s' over scope '%s' or "+
			"the scope is invalid. If access was recently granted, please refresh your credentials.",
		cmp.Or(c.caller.UPN, c.caller.ClientID), who, cmp.Or(action, subscriptionType+"/read"), scope)
}

// authorizeLink checks the right to attach another resource to the one being written.
func (s *Service) authorizeLink(w *write, linked *resource, verb string) error {
	return s.authorizeLinked(w, linked, linked.rules.Type+"/"+verb+"/action")
}

func (s *Service) authorizeLinked(w *write, linked *resource, need string) error {
	if s.allowed(w.call.caller.ObjectID, need, linked.ID, controlPlaneAccess) {
		return nil
	}
	return core.Errorf(http.StatusForbidden, "LinkedAuthorizationFailed",
		"The client with object id '%s' has permission to perform action '%s' on scope '%s'; however, "+
			"it does not have permission to perform action(s) '%s' on the linked scope(s) '%s' (respectively) "+
			"or the linked scope(s) are invalid.",
		w.call.caller.ObjectID, action(w.call.Type, "write"), w.call.path, need, linked.ID)
}

func (s *Service) checkAssignment(w *write) error {
	r, props := w.resource, w.Body.Doc("properties")
	principal, guid := lower(props.Str("principalId")), lower(lastSegment(props.Str("roleDefinitionId")))
	claimed := props.Str("principalType")
	kind, replicated := s.tenant.PrincipalType(principal)
	_, known := s.role(w.call.Subscription, guid)
	switch {
	case uuid.Validate(r.Name) != nil:
		return invalid("InvalidRoleAssignmentId",
			"The role assignment ID '%s' is not valid. The role assignment ID must be a GUID.", r.Name)
	case uuid.Validate(principal) != nil:
		return invalid("InvalidPrincipalId",
			"The principal ID '%s' is not valid. Principal ID must be a GUID.", principal)
	case !known || !strings.Contains(lower(props.Str("roleDefinitionId")), lower(roleDefinitionType)):
		return invalid("RoleDefinitionDoesNotExist", "The specified role definition with ID '%s' does not exist.",
			props.Str("roleDefinitionId"))
	case claimed == "" && !replicated:
		return invalid("PrincipalNotFound",
			"Principal %s does not exist in the directory %s. If you have just created it, set principalType.",
			principal, s.tenant.TenantID)
	case claimed != "" && kind != "" && claimed != kind:
		return invalid("UnmatchedPrincipalType",
			"The PrincipalId '%s' has type '%s', which is different from specified PrincipalType '%s'.",
			principal, kind, claimed)
	case len(props.Str("description")) > 2048:
		return invalid("InvalidRoleAssignmentDescription", "The description has more than 2048 characters.")
	}
	props.Merge(core.Doc{
		"principalId": principal, "principalType": cmp.Or(kind, claimed), "scope": r.scope(),
		"roleDefinitionId": roleDefinitionID(w.call.Subscription, guid),
	})

	count, nameTaken := 0, false
	inSubscription := indexKey{subscription: w.call.Subscription, resourceType: lower(roleAssignmentType)}
	for _, other := range s.index[inSubscription] {
		if other != r {
			count, nameTaken = count+1, nameTaken || strings.EqualFold(other.Name, r.Name)
		}
	}
	for _, other := range s.index[scopeKey(principal, r.scope())] {
		if other != r && other.roleGUID() == guid {
			return conflict("RoleAssignmentExists",
				"The role assignment already exists. The ID of the existing role assignment is %s.",
				strings.ReplaceAll(other.Name, "-", ""))
		}
	}
	if nameTaken || w.changed("properties.principalId", "properties.roleDefinitionId") != "" {
		return invalid("RoleAssignmentUpdateNotPermitted",
			"Tenant ID, application ID, principal ID, and scope are not allowed to be updated.")
	}
	if count >= maxRoleAssignments {
		return invalid("RoleAssignmentLimitExceeded", "No more role assignments can be created.")
	}
	return nil
}

// Grant gives a principal a role, by name or ID, at once. The scope need not exist yet.
func (s *Service) Grant(principalID, roleName, scope string) error {
	subscriptionID := parse(scope).Subscription
	if s.subscriptions[subscriptionID] == nil {
		return fmt.Errorf("the scope %q lies in none of the simulator's subscriptions", scope)
	}
	for _, guid := range s.roleGUIDs(subscriptionID) {
		if r, _ := s.role(subscriptionID, guid); strings.EqualFold(r.name, roleName) ||
			strings.EqualFold(guid, lastSegment(roleName)) {
			kind, _ := s.tenant.PrincipalType(principalID)
			s.plant(childID(scope, roleAssignmentType, uuid.NewString()), core.Doc{"properties": core.Doc{
				"principalId":      principalID,
				"principalType":    kind,
				"scope":            scope,
				"roleDefinitionId": roleDefinitionID(subscriptionID, guid),
			}}).seeded = true
			return nil
		}
	}
	return fmt.Errorf("there is no role %q: give a built-in role's name or ID, or create the custom role first",
		roleName)
}

var scopeClause = regexp.MustCompile(
	`(?i)^(?:(atScope\(\))|principalId eq '([^']*)'|assignedTo\('([^']*)'\))(?: and |$)`)

// aroundScope lists the assignments or locks at, above and below a scope.
// The filter atScope() leaves out those below.
func (s *Service) aroundScope(c *call, resourceType string) ([]*resource, error) {
	below, principal := true, ""
	for filter := c.URL.Query().Get("$filter"); filter != ""; {
		m := scopeClause.FindStringSubmatch(filter)
		if m == nil {
			return nil, invalid("UnsupportedQuery", "The filter '%s' is not supported.", filter)
		}
		below, principal, filter = below && m[1] == "", cmp.Or(m[2], m[3], principal), filter[len(m[0]):]
	}
	return s.where(resourceType, "/subscriptions/"+c.Subscription, func(r *resource) bool {
		near := within(c.Parent, r.scope()) || below && within(r.scope(), c.Parent)
		return near && (principal == "" || strings.EqualFold(principal, r.Body.Str("properties.principalId")))
	}), nil
}

func (s *Service) listPermissions(c *call) (core.Reply, error) {
	if err := s.authorize(c, "", c.Parent); err != nil {
		return core.Reply{}, err
	}
	if _, err := s.parentOf(c); err != nil {
		return core.Reply{}, err
	}
	var items []core.Doc
	for _, r := range s.assignmentsOver(c.caller.ObjectID, c.Parent) {
		granted, _ := s.role(c.Subscription, r.roleGUID())
		for _, p := range granted.permissions {
			items = append(items, core.Doc{
				"actions":        p.Actions,
				"notActions":     p.NotActions,
				"dataActions":    p.DataActions,
				"notDataActions": p.NotDataActions,
			})
		}
	}
	return core.Page(c.Request, "nextLink", items, func(d core.Doc) string { return fmt.Sprint(d) })
}

// checkLocks refuses a change under a lock, and a delete that would take a locked resource along.
func (s *Service) checkLocks(id string, isDelete bool) error {
	for _, lock := range s.all(lockType, "") {
		applies := within(id, lock.scope()) && (isDelete || lock.Body.Str("properties.level") == "ReadOnly")
		if applies || isDelete && within(lock.ID, id) {
			return conflict("ScopeLocked",
				"The scope '%s' cannot perform this operation because following scope(s) are locked: '%s'. "+
					"Please remove the lock and try again.", id, lock.scope())
		}
	}
	return nil
}

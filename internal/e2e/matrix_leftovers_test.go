package e2e

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/resource"
	"github.com/slipway/slipway/internal/saga"
	"github.com/slipway/slipway/internal/sim"
)

// unlisted is the objects that are not as in a baseline, and that no leftover accounts for.
func unlisted(leftovers []api.Leftover, baseline, now []sim.Object) []sim.Object {
	var listed func(sim.Object) bool
	listed = func(o sim.Object) bool {
		return slices.ContainsFunc(leftovers, func(left api.Leftover) bool { return isObjectOf(left)(o) }) ||
			slices.ContainsFunc(now, func(maker sim.Object) bool { return comesWith(o, maker) && listed(maker) })
	}
	added := without(now, baseline)
	return slices.DeleteFunc(slices.Clone(now), func(o sim.Object) bool {
		return holds(baseline, o) || listed(o) || !holds(added, o) && slices.ContainsFunc(leftovers, isPartOf(o))
	})
}

// listedButAbsent is the leftovers that the inventory has no trace of.
func listedButAbsent(leftovers []api.Leftover, now []sim.Object) []api.Leftover {
	return slices.DeleteFunc(slices.Clone(leftovers), func(left api.Leftover) bool {
		if strings.HasPrefix(left.Address, "the ") {
			return true // CRDs, and controllers that an operator brings, which the inventory does not hold
		}
		return slices.ContainsFunc(now, func(o sim.Object) bool {
			return isObjectOf(left)(o) || isPartOf(o)(left) && !isResourceID(left.Address)
		})
	})
}

// isResourceID reports whether an address is one that the inventory would have as an ID.
func isResourceID(address string) bool {
	return strings.HasPrefix(address, "/") && !strings.Contains(address, " ") && strings.Count(address, "/")%2 == 0
}

// openStackKinds has the steps that make each of OpenStack's types, whose IDs a leftover does not have.
var openStackKinds = map[string][]string{
	"networks": {"Network"}, "subnets": {"Subnet"}, "routers": {"Router"}, "keypairs": {"Keypair"},
	"security_groups": {"SecurityGroup"}, "security_group_rules": {"SecurityGroup", "IngressRule"},
	"ports": {"RouterInterface", "Server"}, "servers": {"Server"}, "floatingips": {"FloatingIP"},
	"shares": {"Share"}, "volumes": {"Volume"}, "share_access_rules": {"ShareAccess"},
	"application_credentials": {"ApplicationCredential", "NewCredential", "OldCredential"},
}

// isObjectOf matches the object that a leftover names.
func isObjectOf(left api.Leftover) func(sim.Object) bool {
	address, kind := strings.ToLower(left.Address), kindOfStep(left.Step)
	return func(o sim.Object) bool {
		id := strings.ToLower(o.ID)
		switch service, collection, _ := strings.Cut(o.Type, "/"); {
		case o.Type == roleAssignmentType:
			role := path.Base(field(o, "properties.roleDefinitionId"))
			// An identity or an app is named, and a person has an ID.
			holder, same := strings.CutPrefix(address, field(o, "properties.scope")+" role "+role+" for ")
			return same && (uuid.Validate(holder) != nil || holder == field(o, "properties.principalId"))
		case strings.HasSuffix(address, "/formerowners"):
			return hasFormerOwner(o, left)
		case o.Type == "graph/applications":
			return address == "entra/applications/"+field(o, "uniqueName")
		case o.Type == "graph/servicePrincipals":
			return kind == "entra.ServicePrincipal"
		case service == "keyvault":
			return strings.HasSuffix(address, "/vaults/"+vaultOf(o)+"/"+collection+"/"+path.Base(id))
		case service == "kubernetes":
			_, ref, _ := strings.Cut(id, "/")
			object, _, _ := strings.Cut(address, " (") // a change to a part of it says which
			// A CSV takes over the mark of its Subscription, and is the last part of that to go.
			return object == "kubernetes/"+ref || strings.Contains(textOf(o), saga.MarkKey(address))
		case service == "openstack":
			return slices.Contains(openStackKinds[collection], strings.TrimPrefix(kind, "openstack."))
		}
		// An OS disk is the last part of its VM to go.
		return address == id || strings.EqualFold(address, string(resource.MachineOf(resource.ID(o.ID))))
	}
}

// hasFormerOwner reports whether an app or a service principal still has an owner that a step was to remove.
func hasFormerOwner(o sim.Object, left api.Leftover) bool {
	parent := api.Leftover{Address: path.Dir(left.Address)}
	if path.Base(parent.Address) == "servicePrincipal" {
		parent.Step = "entra.ServicePrincipal"
	}
	former, _, _ := strings.Cut(path.Base(left.Step), " of ")
	return isObjectOf(parent)(o) && slices.ContainsFunc(strings.Split(former, ", "), func(owner string) bool {
		return strings.Contains(fmt.Sprint(o.Body["owners"]), owner)
	})
}

// byPrincipal gives a role assignment's address the object ID of a holder that it names as somebody else's app.
func (w *world) byPrincipal(address string) string {
	grant, holder, _ := strings.Cut(address, " for ")
	if holder == resource.AROProvider.DisplayName {
		holder = resource.AROProvider.ClientID
	}
	if uuid.Validate(holder) != nil {
		return address
	}
	return grant + " for " + cmp.Or(w.principalOf(holder), holder)
}

func vaultOf(item sim.Object) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(item.ID), "https://"), ".")
	return name
}

// isPartOf matches a leftover that shows as a change to an object: a child's mark, a field or a password.
func isPartOf(o sim.Object) func(api.Leftover) bool {
	return func(left api.Leftover) bool {
		if o.Type == "graph/applications" {
			return strings.Contains(left.Step, "Password/") || strings.Contains(left.Step, "AROClientSecret/")
		}
		if dataDisks := string(resource.DataDiskOf(resource.ID(left.Address), "")); o.Type == resource.DiskType {
			return strings.HasPrefix(strings.ToLower(o.ID), strings.ToLower(dataDisks)) // attached or detached
		}
		for i, r := range left.Address {
			parent := api.Leftover{Address: left.Address[:i]}
			if strings.ContainsRune("/ #", r) && o.Type != groupType && isObjectOf(parent)(o) {
				return true
			}
		}
		return false
	}
}

const groupType = "Microsoft.Resources/resourceGroups"

// comesWith reports whether a service made an object along with another, or keeps it inside that one.
func comesWith(o, maker sim.Object) bool {
	id, makerID := strings.ToLower(o.ID), strings.ToLower(maker.ID)
	switch {
	case maker.Type == groupType:
		return field(maker, "managedBy") != "" && strings.HasPrefix(id, makerID+"/")
	case o.Type == resource.IdentityType+"/federatedIdentityCredentials" && maker.Type == resource.AROClusterType:
		return strings.Contains(textOf(maker), strings.TrimPrefix(field(o, "properties.issuer"), "https://oic."))
	case maker.Type == resource.VaultType:
		return strings.HasPrefix(o.Type, "keyvault/") && vaultOf(o) == path.Base(makerID)
	case maker.Type == resource.PrivateEndpointType:
		return field(o, "managedBy") == makerID ||
			strings.Contains(field(o, "properties.metadata.creator"), " "+path.Base(makerID)+" ")
	case o.Type == "openstack/volumes":
		return field(o, "server_id") == makerID
	case maker.Type == "graph/applications":
		return o.Type == "graph/servicePrincipals" && o.Deleted
	case path.Base(id) == "global-pull-secret" && path.Base(makerID) == "additional-pull-secret":
		return true
	case strings.HasPrefix(o.Type, "kubernetes/"):
		// What has no mark is the work of an operator.
		return maker.Type == resource.HCPClusterType ||
			maker.Type == "kubernetes/Subscription" && o.Type != maker.Type && !strings.Contains(textOf(o), "slipway")
	case o.Type == resource.PrivateZoneType+"/SOA", o.Type == resource.SecurityGroupType+"/securityRules":
		return strings.HasPrefix(id, makerID+"/")
	}
	return (o.Type == groupType || field(o, "properties.osType") != "") && field(o, "managedBy") == makerID
}

func TestTheMatrixSeesAFalseListOfLeftovers(t *testing.T) {
	const id = "/subscriptions/s/resourceGroups/g"
	group := sim.Object{Type: groupType, ID: id}
	network := sim.Object{Type: resource.VirtualNetworkType, ID: id + "/providers/Microsoft.Network/virtualNetworks/n"}
	listed := []api.Leftover{{Address: group.ID}, {Address: network.ID + "/subnets/s"}}
	now := []sim.Object{group, network}
	assert.Equal(t, now[1:], unlisted(listed, nil, now))
	assert.Equal(t, listed[1:], listedButAbsent(listed, now))
}

package aro

import (
	"cmp"

	"github.com/slipway/slipway/internal/resource"
	"github.com/slipway/slipway/internal/saga"
)

const networkContributor resource.Role = "4d97b98b-1d4f-4787-a291-c67834d212e7"

// hasExistingNetwork reports whether the network is somebody else's, and so is never written.
func (b blueprint) hasExistingNetwork() bool { return b.Spec.MainProfile.SubnetID != "" }

// subnet is the subnet that the spec names by its ID, or else the one that Slipway makes.
func (b blueprint) subnet(id, name string) resource.ID {
	own := b.group().Resource(resource.VirtualNetworkType, b.Spec.VNetName)
	return cmp.Or(resource.ID(id), own.Child("subnets", name))
}

func (b blueprint) mainSubnet() resource.ID {
	return b.subnet(b.Spec.MainProfile.SubnetID, b.Spec.MainSubnetName)
}

func (b blueprint) workerSubnet() resource.ID {
	return b.subnet(b.Spec.WorkerProfile.SubnetID, b.Spec.SubnetName)
}

func (b blueprint) network() resource.ID { return b.mainSubnet().Parent() }

// ownSecurityGroup is the ID of the NSG that Slipway makes for a network of its own, if the spec asks for one.
func (b blueprint) ownSecurityGroup() resource.ID {
	return b.group().Resource(resource.SecurityGroupType, cmp.Or(b.Spec.NSGName, b.Spec.ClusterName+"-nsg"))
}

// securityGroupOf is a subnet's preconfigured NSG. Without that setting it is empty: the service attaches its own.
func (b blueprint) securityGroupOf(subnet resource.ID) resource.ID {
	switch attached := b.Network.Subnet(subnet).SecurityGroup; {
	case !*b.Spec.PreconfiguredNSGEnabled:
		return ""
	case b.hasExistingNetwork(), attached != "":
		return attached
	}
	return b.ownSecurityGroup()
}

// ownNetwork lists the network, unless that is somebody else's.
func (b blueprint) ownNetwork() (resources []saga.Resource) {
	if b.hasExistingNetwork() {
		return nil
	}
	subnet := func(id resource.ID, prefix string) resource.Subnet {
		return resource.Subnet{
			Nested: resource.Nested{ID: id}, Prefix: prefix,
			SecurityGroup: b.securityGroupOf(id), RouteTable: resource.ID(b.Spec.RouteTableID), HasNodes: b.Exists,
		}
	}
	main, worker := subnet(b.mainSubnet(), b.Spec.MainSubnetPrefix), subnet(b.workerSubnet(), b.Spec.SubnetPrefix)
	if nsg := b.ownSecurityGroup(); nsg.Is(main.SecurityGroup) || nsg.Is(worker.SecurityGroup) {
		resources = append(resources, resource.SecurityGroup{Tracked: b.tracked(nsg), Rules: b.publicRules()})
	}
	return append(resources, resource.VirtualNetwork{
		Tracked: b.tracked(b.network()), AddressPrefixes: []string{b.Spec.AddressPrefix}, DNSServers: b.Spec.DNSServers,
	}, main, worker)
}

// publicRules open what the spec makes public, since the service adds no rule to a preconfigured NSG.
// Their priorities leave room for rules that narrow them.
func (b blueprint) publicRules() map[string]resource.InboundRule {
	rules := map[string]resource.InboundRule{}
	allow := func(name string, priority int32, port string) {
		rules[name] = resource.InboundRule{
			Priority: priority, Access: "Allow", Protocol: "Tcp", Port: port, Sources: []string{"Internet"},
		}
	}
	if b.Spec.APIVisibility == "Public" {
		allow("AllowAPI", 2000, "6443")
	}
	if b.Spec.IngressVisibility == "Public" {
		allow("AllowHTTP", 2010, "80")
		allow("AllowHTTPS", 2020, "443")
	}
	return rules
}

// networkScopes are the VNet, and all that is attached to the cluster's subnets.
func (b blueprint) networkScopes() []resource.ID {
	var attached []resource.ID
	for _, id := range []resource.ID{b.mainSubnet(), b.workerSubnet()} {
		live := b.Network.Subnet(id)
		attached = append(attached,
			cmp.Or(resource.ID(b.Spec.RouteTableID), live.RouteTable), live.NATGateway, b.securityGroupOf(id))
	}
	return append([]resource.ID{b.network()}, resource.Distinct(attached...)...)
}

// networkGrants let the cluster and the service use the network.
func (b blueprint) networkGrants() (grants []saga.Resource) {
	for _, scope := range b.networkScopes() {
		for _, app := range []resource.AppRef{b.clusterApp(), resource.AROProvider} {
			grants = append(grants, b.appGrant(app, networkContributor, scope))
		}
	}
	return grants
}

// appGrant is an application's grant. One on somebody else's resource is recorded first, and the service's is shared.
func (b blueprint) appGrant(app resource.AppRef, role resource.Role, scope resource.ID) resource.RoleAssignment {
	grant := resource.RoleAssignment{
		Scope: scope, Role: role, App: app, Principal: b.principalOf(app), PrincipalType: "ServicePrincipal",
	}
	if record := b.recordOf(scope); record != "" {
		grant.RecordedOn, grant.Shared = record, app == resource.AROProvider
	}
	return grant
}

// recordOf is the identity that records a grant's scope. It is empty for a resource that Slipway makes.
func (b blueprint) recordOf(scope resource.ID) resource.ID {
	if b.hasExistingNetwork() || !scope.Under(b.network()) && !scope.Is(b.ownSecurityGroup()) {
		return b.grantRecordID()
	}
	return ""
}

func (b blueprint) grantRecordID() resource.ID {
	return b.group().Resource(resource.IdentityType, b.Spec.ClusterName+resource.GrantRecordSuffix)
}

// grantRecord lists the identity that records the grants' scopes, if any of them needs it.
func (b blueprint) grantRecord(grants []saga.Resource) []saga.Resource {
	var scopes []resource.ID
	for _, r := range grants {
		if grant := r.(resource.RoleAssignment); grant.RecordedOn != "" {
			scopes = append(scopes, grant.Scope.TopLevel())
		}
	}
	if len(scopes) == 0 {
		return nil
	}
	return []saga.Resource{
		resource.Identity{Tracked: b.tracked(b.grantRecordID()), GrantScopes: resource.Distinct(scopes...)},
	}
}

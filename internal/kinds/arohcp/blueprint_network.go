package arohcp

import (
	"cmp"

	"github.com/slipway/slipway/internal/resource"
	"github.com/slipway/slipway/internal/saga"
)

// hasExistingNetwork reports whether the network is somebody else's, and so is never written.
func (b blueprint) hasExistingNetwork() bool { return b.Spec.SubnetID != "" }

func (b blueprint) networkID() resource.ID {
	if b.hasExistingNetwork() {
		return b.subnetID().Parent()
	}
	return b.groupID().Resource(resource.VirtualNetworkType, b.Spec.VNetName)
}

// subnet is the subnet that the spec names by its ID, or else the one that Slipway makes.
func (b blueprint) subnet(id, name string) resource.ID {
	own := b.groupID().Resource(resource.VirtualNetworkType, b.Spec.VNetName)
	return cmp.Or(resource.ID(id), own.Child("subnets", name))
}

// subnetID is the worker subnet's ID.
func (b blueprint) subnetID() resource.ID { return b.subnet(b.Spec.SubnetID, b.Spec.SubnetName) }

func (b blueprint) integrationSubnetID() resource.ID {
	return b.subnet(b.Spec.VNetIntegrationSubnetID, b.Spec.VNetIntegrationSubnetName)
}

// securityGroupID is the ID of the worker subnet's NSG.
func (b blueprint) securityGroupID() resource.ID {
	return cmp.Or(resource.ID(b.Spec.NSGID), b.groupID().Resource(resource.SecurityGroupType, b.Spec.NSGName))
}

// machineRange stays what it was when the network's owner changes its address space.
func (b blueprint) machineRange() string {
	return cmp.Or(b.Spec.AddressPrefix, b.MachineRange, b.Network.RangeOf(b.subnetID()))
}

// network lists the group, and the network unless that is somebody else's.
func (b blueprint) network() []saga.Resource {
	group := resource.Group{Tracked: b.tracked(b.groupID()).WithProtection(*b.Spec.DeletionProtection)}
	if b.hasExistingNetwork() {
		return []saga.Resource{group}
	}
	integration := resource.Subnet{
		Nested: resource.Nested{ID: b.integrationSubnetID()}, Prefix: b.Spec.VNetIntegrationSubnetPrefix,
		DelegatedTo: resource.HCPClusterType, DelegationName: "aro-hcp-delegation",
	}
	// Policy may deny a new subnet that has no NSG. One that exists with none, or with another, stays so.
	if live := b.Network.Subnet(integration.ID); live.ID == "" || live.SecurityGroup.Is(b.securityGroupID()) {
		integration.SecurityGroup = b.securityGroupID()
	}
	return []saga.Resource{
		group,
		resource.SecurityGroup{Tracked: b.tracked(b.securityGroupID())},
		resource.VirtualNetwork{
			Tracked: b.tracked(b.networkID()), AddressPrefixes: []string{b.Spec.AddressPrefix},
			DNSServers: b.Spec.DNSServers,
		},
		resource.Subnet{
			Nested: resource.Nested{ID: b.subnetID()}, Prefix: b.Spec.SubnetPrefix,
			SecurityGroup: b.securityGroupID(), RouteTable: resource.ID(b.Spec.RouteTableID),
			PrivateEndpointPolicies: "Disabled", DefaultOutbound: new(true), HasNodes: len(b.Identities) > 0,
		},
		integration,
	}
}

// attachmentGrants follow what is attached to the nodes' subnets, beside the cluster's own NSG.
func (b blueprint) attachmentGrants() (grants []saga.Resource) {
	worker := b.Network.Subnet(b.subnetID())
	routes := []resource.ID{cmp.Or(resource.ID(b.Spec.RouteTableID), worker.RouteTable), worker.NATGateway}
	var securityGroups []resource.ID
	for _, pool := range b.Spec.NodePools {
		if subnet := b.Network.Subnet(resource.ID(pool.SubnetID)); !subnet.ID.Is(b.subnetID()) {
			routes = append(routes, subnet.RouteTable, subnet.NATGateway)
			securityGroups = append(securityGroups, subnet.SecurityGroup)
		}
	}
	for _, scope := range resource.Distinct(routes...) {
		grants = append(grants,
			b.grant(serviceIdentity, serviceManagedIdentity.ID, scope),
			b.grant("file-csi-driver", fileStorageOperator.ID, scope),
			b.grant(dataPlane+"file-csi-driver", fileStorageOperator.ID, scope))
	}
	for _, scope := range resource.Distinct(securityGroups...) {
		for _, grant := range operatorGrants() {
			if grant.Scope == onNSG && !scope.Is(b.securityGroupID()) {
				grants = append(grants, b.grant(grant.Identity, grant.Role.ID, scope))
			}
		}
	}
	return grants
}

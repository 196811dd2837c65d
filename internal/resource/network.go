package resource

import "github.com/slipway/slipway/internal/saga"

// ARM types of the network resources.
const (
	SecurityGroupType  = "Microsoft.Network/networkSecurityGroups"
	VirtualNetworkType = "Microsoft.Network/virtualNetworks"
	SubnetType         = VirtualNetworkType + "/subnets"
	RouteTableType     = "Microsoft.Network/routeTables"
	PublicIPType       = "Microsoft.Network/publicIPAddresses"
	InterfaceType      = "Microsoft.Network/networkInterfaces"
)

// SecurityGroup is a network security group.
type SecurityGroup struct {
	Tracked
	// Rules holds only Slipway's, by name. The cluster adds its own for load balancers.
	Rules map[string]InboundRule `json:"rules,omitempty"`
}

// InboundRule governs one port.
type InboundRule struct {
	Priority int32    `json:"priority"`
	Access   string   `json:"access"`
	Protocol string   `json:"protocol"`
	Port     string   `json:"port"`
	Sources  []string `json:"sources"`
}

// Info implements saga.Resource.
func (g SecurityGroup) Info() saga.Info { return g.info("azure.SecurityGroup") }

// VirtualNetwork is a VNet. Its subnets are resources of their own.
type VirtualNetwork struct {
	Tracked
	AddressPrefixes []string `json:"address_prefixes,omitempty" diff:"superset,needed"`
	// DNSServers is nil to leave them as they are, and empty for Azure's own.
	DNSServers []string `json:"dns_servers,omitzero" diff:"optional"`
}

// Info implements saga.Resource.
func (n VirtualNetwork) Info() saga.Info {
	info := n.info("azure.VirtualNetwork")
	info.Protected = n.Tags[ProtectedNetworkTag] != ""
	return info
}

// The tags of a network that represents an azure-vm cluster.
const (
	MachinesTag         = saga.MarkPrefix + "machines" // the cluster's name
	ProtectedNetworkTag = saga.MarkPrefix + "protected"
)

// Subnet is a subnet of a VirtualNetwork.
type Subnet struct {
	Nested
	Prefix        string `json:"prefix,omitempty" diff:"immutable,needed"`
	SecurityGroup ID     `json:"security_group,omitempty" diff:"optional,fold,needed"`
	RouteTable    ID     `json:"route_table,omitempty" diff:"optional,fold,needed"`
	// DelegatedTo is a service; DelegationName only labels the delegation.
	DelegatedTo             string `json:"delegated_to,omitempty" diff:"optional,fold,needed"`
	DelegationName          string `json:"delegation_name,omitempty" diff:"-"`
	PrivateEndpointPolicies string `json:"private_endpoint_policies,omitempty" diff:"optional,initial,needed"`
	DefaultOutbound         *bool  `json:"default_outbound,omitempty" diff:"-"` // can be set only at creation
	// HasNodes means that a cluster runs in it, which needs its grants on any route table that is attached.
	HasNodes bool `json:"-" diff:"-"`
}

// Info implements saga.Resource.
func (s Subnet) Info() saga.Info {
	info := s.info("azure.Subnet", s.SecurityGroup)
	if s.HasNodes && s.RouteTable != "" {
		info.Needs = append(info.Needs, grantsOn(s.RouteTable))
	}
	info.SubjectToPolicy = true
	return info
}

// PublicIP is a static public address.
type PublicIP struct {
	Tracked
	SKU string `json:"sku,omitempty" diff:"immutable"`
}

// Info implements saga.Resource.
func (p PublicIP) Info() saga.Info { return p.info("azure.PublicIP") }

// Interface is a NIC with one IP configuration.
type Interface struct {
	Tracked
	Subnet   ID `json:"subnet,omitempty" diff:"fold,needed"`
	PublicIP ID `json:"public_ip,omitempty" diff:"fold,needed"`
	// SecurityGroup is for a subnet that is not Slipway's to attach one to.
	SecurityGroup ID `json:"security_group,omitempty" diff:"optional,fold,needed"`
}

// Info implements saga.Resource.
func (i Interface) Info() saga.Info {
	return i.info("azure.Interface", i.Subnet, i.PublicIP, i.SecurityGroup)
}

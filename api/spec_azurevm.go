package api

// KindAzureVM is a network of Linux machines, on Azure or Azure Stack Hub.
const KindAzureVM Kind = "azure-vm"

// AzureVMSpec describes Linux machines with their network, disks and storage
// account. An empty or nil field takes its default; that of Location is the cloud's.
type AzureVMSpec struct {
	Common
	AzureCommon
	ClusterName string `json:"cluster_name,omitempty"`

	VNetName      string                  `json:"vnet_name,omitempty"`
	AddressPrefix string                  `json:"address_prefix,omitempty"`
	Subnets       map[string]VMSubnet     `json:"subnets,omitzero"`
	NSGName       string                  `json:"nsg_name,omitempty"`
	SecurityRules map[string]SecurityRule `json:"security_rules,omitzero"`

	AdminUsername string `json:"admin_username,omitempty"`
	// AdminSSHKey is a public key. Without it, machines that exist keep theirs.
	AdminSSHKey string `json:"admin_ssh_key,omitempty"`
	// VirtualMachines is nil for the default, and empty for none.
	VirtualMachines map[string]VirtualMachine `json:"virtual_machines,omitzero"`

	EnableStorageAccount   *bool  `json:"enable_storage_account,omitempty"`
	StorageAccountName     string `json:"storage_account_name,omitempty"`
	AccountReplicationType string `json:"account_replication_type,omitempty"`
}

// Kind implements Body.
func (*AzureVMSpec) Kind() Kind { return KindAzureVM }

// VMSubnet is one subnet of the network.
type VMSubnet struct {
	AddressPrefix string `json:"address_prefix,omitempty"`
}

// SecurityRule governs inbound traffic to every subnet.
type SecurityRule struct {
	Priority              *int32   `json:"priority,omitempty"`
	Access                string   `json:"access,omitempty"`
	Protocol              string   `json:"protocol,omitempty"`
	DestinationPortRange  string   `json:"destination_port_range,omitempty"`
	SourceAddressPrefixes []string `json:"source_address_prefixes,omitzero"`
}

// VirtualMachine is one Linux machine.
type VirtualMachine struct {
	VMSize                 string              `json:"vm_size,omitempty"`
	SubnetName             string              `json:"subnet_name,omitempty"`
	EnablePublicIP         *bool               `json:"enable_public_ip,omitempty"`
	SourceImageReference   *ImageReference     `json:"source_image_reference,omitempty"`
	DiskSizeGiB            *int32              `json:"disk_size_gib,omitempty"`
	DiskStorageAccountType string              `json:"disk_storage_account_type,omitempty"`
	DataDisks              map[string]DataDisk `json:"data_disks,omitzero"`
}

// ImageReference names a marketplace image.
type ImageReference struct {
	Publisher string `json:"publisher,omitempty"`
	Offer     string `json:"offer,omitempty"`
	SKU       string `json:"sku,omitempty"`
	Version   string `json:"version,omitempty"`
}

// DataDisk is an empty managed disk, attached to its machine.
type DataDisk struct {
	LUN                    *int32 `json:"lun,omitempty"`
	DiskSizeGiB            *int32 `json:"disk_size_gib,omitempty"`
	DiskStorageAccountType string `json:"disk_storage_account_type,omitempty"`
}

// AzureVMOutputs is the Outputs of an azure-vm cluster, as the cloud holds them.
type AzureVMOutputs struct {
	SubscriptionID    string `json:"subscription_id"`
	TenantID          string `json:"tenant_id"`
	Location          string `json:"location"`
	ResourceGroupName string `json:"resource_group_name"`
	ClusterName       string `json:"cluster_name"`
	VNetID            string `json:"vnet_id"`
	// The maps are by the profile's names of subnets and machines.
	SubnetIDs           map[string]string `json:"subnet_ids"`
	VirtualMachineIDs   map[string]string `json:"virtual_machine_ids"`
	PrivateIPAddresses  map[string]string `json:"private_ip_addresses"`
	PublicIPAddresses   map[string]string `json:"public_ip_addresses"`
	AdminUsername       string            `json:"admin_username,omitempty"`
	StorageAccountName  string            `json:"storage_account_name,omitempty"`
	PrimaryBlobEndpoint string            `json:"primary_blob_endpoint,omitempty"`
}

package resource

import "github.com/slipway/slipway/internal/saga"

// VirtualMachineType is the ARM type of a VM.
const VirtualMachineType = "Microsoft.Compute/virtualMachines"

// VirtualMachine is a Linux VM that takes SSH keys only. Its OS disk goes with it.
type VirtualMachine struct {
	Tracked
	Size           string `json:"size,omitempty" diff:"fold"`
	Interface      ID     `json:"interface,omitempty" diff:"immutable,fold"`
	User           string `json:"user,omitempty" diff:"immutable"`
	SSHKey         string `json:"ssh_key,omitempty" diff:"immutable"`
	CommunityImage string `json:"community_image,omitempty" diff:"-"` // a newer default must not condemn a running VM
	DiskGiB        int32  `json:"disk_gib,omitempty" diff:"immutable"`
	DiskSKU        string `json:"disk_sku,omitempty" diff:"-"` // a stopped VM does not report it
	TrustedLaunch  bool   `json:"trusted_launch,omitempty" diff:"immutable"`
}

// Info implements saga.Resource.
func (m VirtualMachine) Info() saga.Info { return m.info("azure.VirtualMachine", m.Interface) }

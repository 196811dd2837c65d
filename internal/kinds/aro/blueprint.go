package aro

import (
	"slices"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/resource"
	"github.com/slipway/slipway/internal/saga"
)

// blueprint is the blueprint of a classic cluster.
type blueprint struct {
	// Spec has its defaults.
	Spec   *api.AROSpec
	Target api.Target
	App    resource.AppRef
	Owners resource.AppOwners
	// Principal and ProviderPrincipal are object IDs, where they are known without Graph: that of an existing app,
	// and the service's.
	Principal, ProviderPrincipal string
	// Exists means that the cluster is not about to be created.
	Exists bool
	// Domain is the spec's, or else that of the cluster that exists, or else derived.
	Domain string
	// Version is the X.Y.Z of a cluster that is yet to be built, if the spec asks for one.
	Version string
	// AppliedVersion is that as the spec writes it.
	AppliedVersion string
	// SecretID is the key ID of the password that was last sent to the cluster, if that exists.
	SecretID string
	// Network is the VNet as it is now, whoever made it.
	Network resource.NetworkFacts
	// DiskEncryptionSet is the spec's, or else that of the cluster that exists.
	DiskEncryptionSet resource.ID
	// Roles are the operators', and LiveIdentities those of the cluster that exists, if it has managed identities.
	Roles          []resource.OperatorRole
	LiveIdentities resource.AROIdentities
}

// resources lists all that apply makes.
func (b blueprint) resources() []saga.Resource {
	grants := b.grants()
	return slices.Concat(
		[]saga.Resource{resource.Group{Tracked: b.tracked(b.group()).WithProtection(*b.Spec.DeletionProtection)}},
		b.ownNetwork(),
		b.ownApp(), b.managedIdentities(),
		b.grantRecord(grants), grants,
		[]saga.Resource{b.cluster()},
	)
}

// wantsOwnApp reports whether apply registers an Entra application.
func (b blueprint) wantsOwnApp() bool { return !b.hasExistingApp() && !b.usesIdentities() }

func (b blueprint) ownApp() []saga.Resource {
	if !b.wantsOwnApp() {
		return nil
	}
	return []saga.Resource{
		resource.Application{
			AppRef: b.App, Owners: b.Spec.Operators, Granted: b.Owners.App.Granted(b.Spec.Operators),
			SignInAudience: "AzureADMyOrg",
		},
		resource.ServicePrincipal{
			App: b.App, Owners: b.Spec.Operators, Granted: b.Owners.Principal.Granted(b.Spec.Operators),
		},
	}
}

// cluster is the cluster as the spec has it.
func (b blueprint) cluster() resource.AROCluster {
	s, main, workers := b.Spec, b.Spec.MainProfile, b.Spec.WorkerProfile
	return resource.AROCluster{
		Tracked: b.tracked(b.group().Resource(resource.AROClusterType, s.ClusterName)).WithProtection(
			*s.DeletionProtection),
		App:            b.App,
		Login:          b.login(),
		SecretValid:    !b.usesIdentities(),
		PreviousSecret: b.SecretID,
		Version:        b.Version,
		AppliedVersion: b.AppliedVersion,
		PullSecret:     s.PullSecret,

		ManagedIdentities: b.usesIdentities(),
		AROIdentities:     b.identities(),
		DiskEncryptionSet: b.DiskEncryptionSet,

		Domain:            b.Domain,
		ManagedGroup:      s.ManagedResourceGroupName,
		FIPS:              resource.EnabledIf(*s.FIPSEnabled),
		PodCIDR:           s.PodCIDR,
		ServiceCIDR:       s.ServiceCIDR,
		OutboundType:      s.OutboundType,
		PreconfiguredNSG:  *s.PreconfiguredNSGEnabled,
		APIVisibility:     s.APIVisibility,
		IngressVisibility: s.IngressVisibility,

		MainSubnet:       b.mainSubnet(),
		MainSize:         main.VMSize,
		MainEncryption:   resource.EnabledIf(*main.EncryptionAtHostEnabled),
		WorkerSubnet:     b.workerSubnet(),
		WorkerSize:       workers.VMSize,
		WorkerEncryption: resource.EnabledIf(*workers.EncryptionAtHostEnabled),
		WorkerDiskGB:     *workers.DiskSizeGB,
		Workers:          *workers.NodeCount,
	}
}

func (b blueprint) group() resource.ID {
	return resource.GroupID(b.Target.Subscription, b.Spec.ResourceGroupName)
}

func (b blueprint) tracked(id resource.ID) resource.Tracked {
	return resource.Tracked{ID: id, Location: b.Spec.Location, Tags: b.Spec.Tags}
}

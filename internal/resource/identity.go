package resource

import (
	"cmp"
	"strings"

	"github.com/slipway/slipway/internal/saga"
)

// IdentityType is the ARM type of a user-assigned managed identity.
const IdentityType = "Microsoft.ManagedIdentity/userAssignedIdentities"

// Identity is a user-assigned managed identity.
type Identity struct {
	Tracked
	// GrantScopes records, in order, where it is granted a role on somebody else's resource, which no search of the
	// cluster's group would find. A scope is recorded before its grant is made, and stays as long as the identity.
	GrantScopes []ID `json:"grant_scopes,omitempty" diff:"superset"`
	// NoApp stands in for Vault.NoApp, on the identity that records an existing vault.
	NoApp bool `json:"no_entra_app,omitempty"`
	// AppClientID and AppSecret record the profile's existing Entra app, which export could not find otherwise.
	AppClientID string `json:"entra_client_id,omitempty" diff:"fold"`
	AppSecret   ID     `json:"entra_client_secret_id,omitempty" diff:"fold"`
}

// ForTag is an ID that fits in a tag's value, or else empty.
func (id ID) ForTag() ID {
	if len(id) > 256 {
		return ""
	}
	return id
}

// Info implements saga.Resource.
func (i Identity) Info() saga.Info {
	info := i.info("azure.Identity")
	for _, scope := range i.GrantScopes {
		if scope.IsVault() {
			info.Provides = append(info.Provides, recordOf(scope), appRecord)
		}
	}
	return info
}

// GrantRecordSuffix ends the name of an Identity that holds no role, and only records GrantScopes for a classic
// cluster's applications. Nothing else of such a cluster is sure to be Slipway's and to outlive its grants.
const GrantRecordSuffix = "-grant-record"

// FederatedCredential lets one of a cluster's service accounts sign in as an Identity.
type FederatedCredential struct {
	Nested
	Cluster ID `json:"cluster,omitempty" diff:"-"`
	// Issuer is resolved when the step runs, from the cluster.
	Issuer    string   `json:"issuer,omitempty"`
	Subject   string   `json:"subject,omitempty"`
	Audiences []string `json:"audiences,omitempty"`
}

// Info implements saga.Resource.
func (c FederatedCredential) Info() saga.Info {
	info := c.info("azure.FederatedCredential")
	info.After = addresses(c.Cluster)
	return info
}

// Role is the GUID of a role definition.
type Role string

// KeyVaultAdministrator is the role by which people and workers reach a vault's secrets.
const KeyVaultAdministrator Role = "00482a5a-887f-4fb3-b363-3b7fe8e74483"

// KeyVaultSecretsOfficer takes its place, secret by secret, in somebody else's vault.
const KeyVaultSecretsOfficer Role = "b86a8fe4-44ce-4948-aee5-eccb2c155cd7"

// RoleAssignment grants a role at a scope. An equal one that somebody else made serves as well.
type RoleAssignment struct {
	Scope ID   `json:"scope" diff:"-"`
	Role  Role `json:"role" diff:"-"`
	// RoleName is for people, where the profile gives the role by its name.
	RoleName string `json:"-" diff:"-"`
	// Identity is the resource whose managed identity gets the role, and App the
	// application whose service principal does. Without either, Principal must be set.
	Identity      ID     `json:"identity,omitempty" diff:"-"`
	App           AppRef `json:"app,omitzero" diff:"-"`
	Principal     string `json:"principal,omitempty" diff:"-"`
	PrincipalType string `json:"principal_type,omitempty" diff:"-"`
	// ForCaller means that the principal is whoever asked for the plan.
	ForCaller bool `json:"for_caller,omitempty" diff:"-"`
	// Reason is recorded in the description of a grant to a person or a worker.
	Reason GrantReason `json:"granted_for,omitempty" diff:"optional"`
	// RecordedOn is the Identity whose GrantScopes has the scope, for a holder that cannot record it itself.
	RecordedOn ID `json:"recorded_on,omitempty" diff:"-"`
	// Shared means that the holder is the classic service, so that other clusters may rely on the same grant.
	Shared bool `json:"shared,omitempty" diff:"-"`
	// ID is known once it has been read.
	ID ID `json:"id,omitempty" diff:"-"`
}

// Info implements saga.Resource.
func (a RoleAssignment) Info() saga.Info {
	holder := cmp.Or(a.Identity.Name(), a.App.DisplayName, a.Principal)
	info := saga.Info{
		Type:      "azure.RoleAssignment",
		Name:      holder + " on " + a.Scope.Name(),
		Address:   string(a.Scope) + " role " + string(a.Role) + " for " + holder,
		Needs:     addresses(a.Scope, a.Identity, a.RecordedOn),
		Ownership: saga.Reusable, ExcludeFromDigest: a.ForCaller,
	}
	if a.Scope.InVault() {
		// It does not wait for its secret, which may be stored only by means of it.
		info.Needs = append(addresses(a.Identity), recordOf(a.Scope.Parent()))
	}
	switch {
	case a.Role == KeyVaultSecretsOfficer:
		info.Provides, info.KeepUntilDestroy = []string{AdminsOf(a.Scope.Parent())}, a.Reason != ForProfile
	case a.Identity != "":
		info.Provides = []string{grantsOf(a.Identity)}
	case a.App != AppRef{}:
		// It is found through its principal, which Entra may hide for a while.
		info.Provides, info.EventuallyConsistent = []string{appGrants}, true
		info.Needs = append(info.Needs, ServicePrincipal{App: a.App}.Info().Address)
	case a.Role == KeyVaultAdministrator:
		// One caller never removes another's way in.
		info.Provides, info.KeepUntilDestroy = []string{AdminsOf(a.Scope)}, a.Reason != ForProfile
	}
	if strings.EqualFold(a.Scope.Type(), RouteTableType) {
		info.Provides = append(info.Provides, grantsOn(a.Scope))
	}
	return info
}

func grantsOn(scope ID) string { return "grants on " + string(scope) }

func grantsOf(identity ID) string { return "grants of " + string(identity) }

const appGrants = "grants to applications"

// AdminsOf is the address of all that lets workers use a vault's contents: their grants, and their way in.
func AdminsOf(vault ID) string { return "administrators of " + string(vault) }

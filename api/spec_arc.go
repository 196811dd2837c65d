package api

// KindArc is Azure's record of a Kubernetes cluster that a fabric such as Azure Local provisions.
const KindArc Kind = "arc"

// ArcSpec describes an Arc provisioned cluster. An empty or nil field takes its default.
type ArcSpec struct {
	Common
	AzureCommon
	Name         string `json:"name,omitempty"`
	IdentityType string `json:"identity_type,omitempty"`

	AgentAutoUpgradeEnabled *bool   `json:"arc_agent_auto_upgrade_enabled,omitempty"`
	AgentDesiredVersion     *string `json:"arc_agent_desired_version,omitempty"`

	// Entra is nil for a cluster that does not sign people in through Entra.
	Entra *ArcEntra `json:"azure_active_directory,omitempty"`
	// RoleAssignments are grants to the cluster's identity. Their keys only label them.
	RoleAssignments map[string]ArcRoleAssignment `json:"role_assignments,omitzero"`
	Timeouts        ArcTimeouts                  `json:"timeouts,omitzero"`
}

// Kind implements Body.
func (*ArcSpec) Kind() Kind { return KindArc }

// ArcEntra says who administers the cluster.
type ArcEntra struct {
	AdminGroupObjectIDs []string `json:"admin_group_object_ids,omitzero"`
	AzureRBACEnabled    *bool    `json:"azure_rbac_enabled,omitempty"`
	TenantID            string   `json:"tenant_id,omitempty"`
}

// ArcRoleAssignment grants one role, given by its name or by its ID.
type ArcRoleAssignment struct {
	// Scope is the cluster's resource group, which is the default, or a resource in it.
	Scope              string `json:"scope,omitempty"`
	RoleDefinitionName string `json:"role_definition_name,omitempty"`
	RoleDefinitionID   string `json:"role_definition_id,omitempty"`
	PrincipalType      string `json:"principal_type,omitempty"`
}

// ArcTimeouts are durations such as "30m".
type ArcTimeouts struct {
	Create string `json:"create,omitempty"`
	Read   string `json:"read,omitempty"`
	Update string `json:"update,omitempty"`
	Delete string `json:"delete,omitempty"`
}

package api

// ArcOutputs is the Outputs of an arc cluster, as the cloud holds them.
type ArcOutputs struct {
	ID                string            `json:"id"`
	Name              string            `json:"name"`
	ResourceGroupName string            `json:"resource_group_name"`
	Location          string            `json:"location"`
	Tags              map[string]string `json:"tags"`

	IdentityType        string `json:"identity_type"`
	IdentityPrincipalID string `json:"identity_principal_id"`
	IdentityTenantID    string `json:"identity_tenant_id"`

	// These are empty until the cluster's agents report.
	KubernetesVersion string `json:"kubernetes_version"`
	Distribution      string `json:"distribution"`
	Infrastructure    string `json:"infrastructure"`
	Offering          string `json:"offering"`
	AgentVersion      string `json:"agent_version"`
	TotalNodeCount    int    `json:"total_node_count"`
	TotalCoreCount    int    `json:"total_core_count"`

	AgentAutoUpgradeEnabled           bool    `json:"arc_agent_auto_upgrade_enabled"`
	AgentDesiredVersion               *string `json:"arc_agent_desired_version"`
	AgentVersionIsPinned              bool    `json:"arc_agent_version_is_pinned"`
	AgentVersionPinnedWithAutoUpgrade bool    `json:"agent_version_pinned_with_auto_upgrade"`

	EntraIntegrationEnabled            bool     `json:"entra_integration_enabled"`
	EntraIntegrationAbsent             bool     `json:"entra_integration_absent"`
	EntraTenantID                      *string  `json:"entra_tenant_id"`
	AzureRBACEnabled                   bool     `json:"azure_rbac_enabled"`
	AdminGroupObjectIDs                []string `json:"admin_group_object_ids"`
	AdminGroupCount                    int      `json:"admin_group_count"`
	AzureRBACEnabledWithoutAdminGroups bool     `json:"azure_rbac_enabled_without_admin_groups"`

	// These are true of every such cluster. They are kept for those who read the Terraform module's outputs.
	ManagesAzureProjectionOnly                 bool `json:"manages_azure_projection_only"`
	DestroyDoesNotRemoveClusterAgents          bool `json:"destroy_does_not_remove_cluster_agents"`
	IdentityCertificateRequiresPeriodicRenewal bool `json:"identity_certificate_requires_periodic_renewal"`
	SharesARMTypeWithArcKubernetesCluster      bool `json:"shares_arm_type_with_arc_kubernetes_cluster"`
	ClusterLifecycleIsNotGovernedHere          bool `json:"cluster_lifecycle_is_not_governed_here"`
}

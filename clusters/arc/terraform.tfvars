# An Arc provisioned cluster, whose identity may read its resource group.

kind                = "arc"
name                = "arc-local-eastus"
resource_group_name = "rg-arc-local-eastus"
location            = "eastus"

arc_agent_auto_upgrade_enabled = true

role_assignments = {
  reader = { role_definition_name = "Reader" }
}

tags = {
  environment = "production"
}

# To sign people in through Entra, name a group of your tenant:
# azure_active_directory = {
#   azure_rbac_enabled     = true
#   admin_group_object_ids = ["00000000-0000-0000-0000-000000000000"]
# }

# What Slipway makes before the cluster of clusters/public, written for OpenTofu.

terraform {
  required_providers {
    azurerm = { source = "registry.terraform.io/hashicorp/azurerm" }
  }
}

provider "azurerm" {
  features {
    resource_group { prevent_deletion_if_contains_resources = var.group_guard }
  }
  use_cli                         = false
  use_msi                         = false
  use_oidc                        = false
  resource_provider_registrations = "none"
}

variable "open_vault" {
  description = "A vault that is closed to the public spares azurerm two minutes of probes, but can then take no key and no secret."
  default     = true
}

variable "grant_wait" {
  description = "Seconds to sleep before the vault is first used: azurerm does not wait for a new grant to work."
  default     = 0
}

variable "group_guard" {
  description = "Without it, deleting the group takes whatever is in it."
  default     = true
}

data "azurerm_client_config" "caller" {}

locals {
  name = "my-cluster"
  tags = { project = "aro-hcp-reference" }
}

resource "azurerm_resource_group" "cluster" {
  name     = "${local.name}-rg"
  location = "uksouth"
  tags     = local.tags
}

resource "azurerm_network_security_group" "workers" {
  name                = "${local.name}-nsg"
  resource_group_name = azurerm_resource_group.cluster.name
  location            = azurerm_resource_group.cluster.location
  tags                = local.tags
}

resource "azurerm_virtual_network" "cluster" {
  name                = "${local.name}-vnet"
  resource_group_name = azurerm_resource_group.cluster.name
  location            = azurerm_resource_group.cluster.location
  address_space       = ["10.0.0.0/16"]
  tags                = local.tags
}

resource "azurerm_subnet" "workers" {
  name                 = "${local.name}-worker"
  resource_group_name  = azurerm_resource_group.cluster.name
  virtual_network_name = azurerm_virtual_network.cluster.name
  address_prefixes     = ["10.0.0.0/24"]
}

resource "azurerm_subnet_network_security_group_association" "workers" {
  subnet_id                 = azurerm_subnet.workers.id
  network_security_group_id = azurerm_network_security_group.workers.id
}

resource "azurerm_subnet" "integration" {
  name                 = "${local.name}-integration"
  resource_group_name  = azurerm_resource_group.cluster.name
  virtual_network_name = azurerm_virtual_network.cluster.name
  address_prefixes     = ["10.0.1.0/24"]

  delegation {
    name = "aro-hcp-delegation"
    # A stand-in: azurerm does not accept ARO HCP's type here.
    service_delegation { name = "Microsoft.ContainerService/managedClusters" }
  }
  lifecycle { ignore_changes = [delegation] }
}

resource "azurerm_key_vault" "cluster" {
  name                          = "cust-kv-r4nd0m5uff1x0"
  resource_group_name           = azurerm_resource_group.cluster.name
  location                      = azurerm_resource_group.cluster.location
  tenant_id                     = data.azurerm_client_config.caller.tenant_id
  sku_name                      = "standard"
  rbac_authorization_enabled    = true
  soft_delete_retention_days    = 7
  public_network_access_enabled = var.open_vault
  tags                          = local.tags
}

resource "azurerm_role_assignment" "caller" {
  scope              = azurerm_key_vault.cluster.id
  role_definition_id = "${local.definitions}/${local.roles.vault_administrator}"
  principal_id       = data.azurerm_client_config.caller.object_id
  principal_type     = "ServicePrincipal"
}

resource "terraform_data" "grant_works" {
  count      = var.grant_wait > 0 ? 1 : 0
  depends_on = [azurerm_role_assignment.caller]

  provisioner "local-exec" { command = "/bin/sleep ${var.grant_wait}" }
}

resource "azurerm_key_vault_key" "etcd" {
  count        = var.open_vault ? 1 : 0
  name         = "etcd-data-kms-encryption-key"
  key_vault_id = azurerm_key_vault.cluster.id
  key_type     = "RSA"
  key_size     = 2048
  key_opts     = ["encrypt", "decrypt", "sign", "verify", "wrapKey", "unwrapKey"]
  depends_on   = [azurerm_role_assignment.caller, terraform_data.grant_works]
}

resource "azurerm_key_vault_secret" "pull" {
  count        = var.open_vault ? 1 : 0
  name         = "redhat-pull-secret"
  key_vault_id = azurerm_key_vault.cluster.id
  content_type = "application/json"
  value        = file("pull-secret.json")
  depends_on   = [azurerm_role_assignment.caller, terraform_data.grant_works]
}

output "key_version" { value = one(azurerm_key_vault_key.etcd[*].version) }

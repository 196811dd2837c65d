# What the pattern adds to the benchmark's foundation once the cluster exists.

provider "azuread" {
  use_cli  = false
  use_msi  = false
  use_oidc = false
}

variable "console" {}
variable "apps" {}
variable "issuer" {}

resource "azurerm_federated_identity_credential" "all" {
  for_each = {
    eso               = ["eso-external-secrets", "external-secrets-operator:external-secrets-sa"]
    cluster-api-azure = ["capi-bgp-cloud-connector", "openshift-bgp-cloud-connector:openshift-bgp-cloud-connector-controller-manager"]
  }
  name                      = each.value[0]
  user_assigned_identity_id = azurerm_user_assigned_identity.all[each.key].id
  issuer                    = var.issuer
  subject                   = "system:serviceaccount:${each.value[1]}"
  audience                  = ["api://AzureADTokenExchange"]
}

resource "azuread_application" "login" {
  display_name                   = "${local.name}-auth"
  owners                         = [data.azurerm_client_config.caller.object_id]
  fallback_public_client_enabled = true
  group_membership_claims        = ["SecurityGroup"]

  api { requested_access_token_version = 2 }
  public_client { redirect_uris = ["http://localhost"] }
  optional_claims {
    id_token { name = "groups" }
    access_token { name = "groups" }
    saml2_token { name = "groups" }
  }
  web {
    redirect_uris = [
      "${var.console}/auth/callback",
      "http://localhost:8000/",
      "https://openshift-gitops-server-openshift-gitops.${var.apps}/auth/callback",
      "https://rh-ai.${var.apps}/oauth2/callback",
    ]
  }
}

resource "azuread_service_principal" "login" {
  client_id = azuread_application.login.client_id
  owners    = [data.azurerm_client_config.caller.object_id]
}

resource "azuread_application_password" "console" {
  application_id = azuread_application.login.id
  display_name   = "console"
}

resource "azurerm_key_vault_secret" "console" {
  name         = "entra-console-client-secret"
  key_vault_id = azurerm_key_vault.cluster.id
  content_type = "text/plain"
  value        = azuread_application_password.console.value
}

output "app" { value = azuread_application.login.client_id }

terraform {
  required_providers {
    azuread = { source = "registry.terraform.io/hashicorp/azuread" }
  }
}

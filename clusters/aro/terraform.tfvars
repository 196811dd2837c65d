# A classic Azure Red Hat OpenShift cluster, with a public API and ingress.

kind            = "aro"
cluster_name    = "aro-classic"
location        = "uksouth"
cluster_version = "4.20"

main_profile = {
  vm_size = "Standard_D8s_v5"
}

worker_profile = {
  vm_size      = "Standard_D4s_v5"
  node_count   = 3
  disk_size_gb = 128
}

# Red Hat's operators, and so bootstrap, need a pull secret. Keep the file out of version control.
# pull_secret_path = "~/pull-secret.txt"

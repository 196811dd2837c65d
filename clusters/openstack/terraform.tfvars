# Cluster in the Cloud on OpenStack, with a least-privilege credential of its own.

kind         = "openstack"
cluster_name = "slurm"

# Put your own keys here for a real cloud: nobody holds this one's private half.
admin_public_keys = <<-KEYS
  ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHFvSNS29phyPTuHpj7L3c9Iv2plmf0g3l1KtOr/L2C/ replace-me
KEYS

mgmt_flavor           = "m1.medium"
external_network_name = "external"
ceph_network_name     = "external-ceph"
ansible_branch        = "openstack"

application_credential = {
  roles           = ["member"]
  expires_in_days = 365
  least_privilege = true
}

# Cluster in the Cloud, a Slurm cluster, on OpenStack.
# docs/openstack.md lists every key and its default.

kind         = "openstack"
cluster_name = "{{name}}"

# Put your own keys here before you apply: nobody holds this one's private half.
admin_public_keys = <<-KEYS
  ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHFvSNS29phyPTuHpj7L3c9Iv2plmf0g3l1KtOr/L2C/ replace-me
KEYS

# These name things that your cloud already has.
mgmt_flavor           = "m1.medium"
mgmt_image            = "Rocky-8.8"
external_network_name = "external"
ceph_network_name     = "external-ceph"
share_type            = "cephfs-type"

# The playbook's branch must support OpenStack.
ansible_branch = "openstack"

# The cluster starts its nodes with a credential of its own, which you can limit.
# application_credential = {
#   roles           = ["member"]
#   least_privilege = true
# }

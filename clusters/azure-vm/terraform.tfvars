# Two Linux machines, their network and a storage account. The same file builds
# them on Azure and on Azure Stack Hub: it leaves the region to the cloud.

kind         = "azure-vm"
cluster_name = "machines"

subnets = {
  front = { address_prefix = "10.0.1.0/24" }
  back  = { address_prefix = "10.0.2.0/24" }
}

security_rules = {
  ssh = {
    priority                = 100
    destination_port_range  = "22"
    source_address_prefixes = ["203.0.113.10/32"] # your own address
  }
}

# Replace this with your own public key: its private half was thrown away.
admin_ssh_key = "ssh-rsa AAAAB3NzaC1yc2EAAAADAQABAAABAQC0FSaJKd+kOLqewkGr3HOoUEHT0NV3RUubeoT4BcpGMmOgqjiNGspPpmBckXjr00cvXCEZ5B0d5BZl/+JgHayayAOXqKtV/gnJNj0e3g3a9LswgQ/CnD8LXoFwo+1SNX7Kf6mhjzzczW0MOYpK+HKgaL4Gk2dPr7S0AIR8QCnndaJBosSBJLCgeVNLJJosziCOE1/iif9Ipy93H3ebaqHVvcu6N8wLiFmkIo0AsPGGsnR2aT0OYpup3eDgmF/7yHCaU/k2zfTbCBtZKFmDDUes6iADzJcxS4Yx5xBuDr0YVrOSi8DcTZ5ZGn+KfASKtqwU0ZgV3U1J/xwWw+wt5zDF example"

virtual_machines = {
  web = {
    subnet_name      = "front"
    enable_public_ip = true
  }
  db = {
    vm_size     = "Standard_DS2_v2"
    subnet_name = "back"
    data_disks = {
      data = { lun = 0, disk_size_gib = 128 }
    }
  }
}

#!/bin/bash
# Usage: bootstrap REPOSITORY BRANCH
# Installs Cluster in the Cloud's playbook on the management server, and runs it.
set -euo pipefail

# cloud-init wrote clouds.yaml before it made this user, so root still owns the home.
if id cloud-user >/dev/null 2>&1; then
  cp -rn /etc/skel/. /home/cloud-user
  chown -R cloud-user: /home/cloud-user
  chmod 0700 /home/cloud-user
fi

# Asking for a route sends no packet.
address=$(ip -4 route get 192.0.2.1 | sed -n 's/.* src \([0-9.]*\).*/\1/p')
printf '127.0.0.1 localhost\n%s mgmt\n' "$address" >/etc/hosts
printf '[management]\n%s ansible_connection=local ansible_python_interpreter=/usr/bin/python3\n' "$(hostname -f)" >/root/hosts

dnf install -y git python3 python3.11
python3.11 -m venv /opt/venvs/ansible
/opt/venvs/ansible/bin/pip install 'ansible~=8.0'
git clone --branch="$2" -- "$1" /root/citc-ansible
exec /root/run_ansible

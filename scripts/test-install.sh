#!/bin/sh
# Clones HEAD, runs `make dist` and `make install`, deletes the clone, and then builds
# and destroys a simulated cluster with each set of programs. Run it with `make test-install`.
set -eu

work=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill -KILL "$server"; rm -rf "$work"' EXIT
trap 'exit 130' INT TERM HUP

git clone --quiet . "$work/clone"
version=$(git -C "$work/clone" describe --tags --always)
make -C "$work/clone" dist install PREFIX="$work/installed"
mv "$work/clone/dist" "$work/dist"
rm -rf "$work/clone"

cd "$work/dist"
sha256sum --check SHA256SUMS
mkdir "$work/unpacked"
tar -xzf slipway_*.tar.gz -C "$work/unpacked" --strip-components 1

for from in unpacked installed; do
	echo "==> $from"
	home=$work/home-$from
	mkdir "$home"
	cd "$home"
	echo '{"auths": {"registry.example": {"auth": "ZGVtbzpkZW1v"}}}' >pull-secret.json
	# None of the user's settings, and no other copy of the programs.
	set -- env -i HOME="$home" SLIPWAY_HOME="$home/local" PATH="$work/$from/bin" PULL_SECRET_PATH="$home/pull-secret.json"

	for program in slipway slipway-worker slipway-local; do
		"$@" "$program" --version | grep -F "$version"
	done
	"$@" slipway-local --simulate --speed 0 --port 0 --ui-port 0 &
	server=$!
	until [ -f local/env ]; do
		kill -0 "$server"
		sleep 1
	done
	"$@" slipway init my-cluster
	"$@" slipway up my-cluster --yes
	"$@" slipway plan my-cluster --detailed-exitcode
	"$@" slipway destroy my-cluster --yes
	kill "$server"
	wait "$server"
	server=
done
echo "Both work without their clone."

#!/bin/sh
# Writes one archive for each platform, and SHA256SUMS, into dist/. Run it with `make dist`.
# Linux gets all four programs; other systems get the CLI.
set -eu

version=${1:?"there is no version: build from a git clone, or pass VERSION=1.2.3"}
shift
[ $# -gt 0 ] || set -- "linux/$("$GO" env GOARCH)"
case $version in *[!A-Za-z0-9._+-]*)
	echo "VERSION may hold only letters, digits and . _ + -" >&2
	exit 1
	;;
esac
for platform; do
	"$GO" tool dist list | grep -qxF -e "$platform" || {
		echo "\"$platform\" is not a platform: name one such as linux/arm64 or darwin/arm64" >&2
		exit 1
	}
done

# Static, and free of this machine's paths, unless the caller says otherwise.
export CGO_ENABLED="${CGO_ENABLED:-0}" GOFLAGS="${GOFLAGS--trimpath}"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM HUP
mkdir "$work/dist"

for platform; do
	os=${platform%/*} arch=${platform#*/}
	name=slipway_${version}_${os}_$arch
	programs=starter suffix=
	[ "$os" != linux ] || programs='starter worker local sim'
	[ "$os" != windows ] || suffix=.exe
	for program in $programs; do
		binary=slipway-$program
		GOOS=$os GOARCH=$arch "$GO" build -ldflags "$LDFLAGS" -o "$work/$name/bin/${binary%-starter}$suffix" "./cmd/$program"
	done
	# Only what git tracks, since profiles and deploy/compose may hold keys.
	git ls-files -z -- 'README*' 'LICENSE*' 'NOTICE*' clusters deploy/helm docs 'schemas/*.json' >"$work/files"
	tar -cf "$work/files.tar" --null -T "$work/files"
	tar -xf "$work/files.tar" -C "$work/$name"
	tar -czf "$work/dist/$name.tar.gz" -C "$work" "$name"
done

(
	cd "$work/dist"
	if command -v sha256sum >/dev/null; then sha256sum -- *.tar.gz; else shasum -a 256 -- *.tar.gz; fi >SHA256SUMS
)
rm -rf dist
mv "$work/dist" dist
cat dist/SHA256SUMS

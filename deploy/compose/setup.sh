#!/bin/sh
# Prepares Temporal's databases, or its namespace. Both are safe to repeat.
set -eu

database() {
	temporal-sql-tool --database "$1" create-database
	temporal-sql-tool --database "$1" setup-schema --version 0.0
	temporal-sql-tool --database "$1" update-schema --schema-name "postgresql/v12/$2"
}

case ${1:-} in
schema)
	database temporal temporal
	database temporal_visibility visibility
	;;
namespace)
	tries=60
	until temporal operator namespace describe --namespace default >/dev/null 2>&1 ||
		temporal operator namespace create --namespace default --retention 720h; do
		tries=$((tries - 1))
		[ "$tries" -gt 0 ] || exit 1
		sleep 2
	done
	;;
*)
	echo "usage: setup.sh schema|namespace" >&2
	exit 1
	;;
esac

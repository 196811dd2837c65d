// Package version says which build of Slipway is running.
package version

import "runtime/debug"

// Version is stamped by the Makefile, through -ldflags.
var Version string

// String returns the stamped version, else the one that the Go toolchain recorded, else "dev".
func String() string {
	if Version != "" {
		return Version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}

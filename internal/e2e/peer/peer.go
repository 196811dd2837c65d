// Package peer finds the real programs that some tests run against.
package peer

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

// Require skips a test whose peer is missing. In CI it fails, since a skip there would pass for a green test.
func Require(t *testing.T, found bool, name string) {
	t.Helper()
	if !found && os.Getenv("CI") == "" {
		t.Skipf("%s is not installed", name)
	}
	require.True(t, found, "%s is not installed", name)
}

// Program returns the path of a program that the test requires.
func Program(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		path, err = exec.LookPath("/usr/sbin/" + name)
	}
	Require(t, err == nil, name)
	return path
}

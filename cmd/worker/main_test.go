package main

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/internal/secret"
)

func execute(args ...string) ([]string, error) {
	var out bytes.Buffer
	cmd := command()
	cmd.SetOut(&out)
	cmd.SetArgs(args)
	err := cmd.Execute()
	return strings.Fields(out.String()), err
}

func TestAKeyIsRolledWithoutLosingWhatWasSealed(t *testing.T) {
	file := filepath.Join(t.TempDir(), "worker.key")
	key := func(verb string, args ...string) []string {
		printed, err := execute(append([]string{"key", verb, file}, args...)...)
		require.NoError(t, err)
		return printed
	}
	ring := func() secret.Keyring {
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		keys, err := secret.Parse(data)
		require.NoError(t, err)
		return keys
	}

	first := key("new")[0]
	early, err := ring().Seal([]byte("early"))
	require.NoError(t, err)

	second := key("add")[0]
	halfway := ring()
	assert.Equal(t, first, halfway.PublicKey(), "workers that have not restarted lack the new key")

	key("use", second)
	assert.Equal(t, []string{second, first}, key("list"))
	late, err := ring().Seal([]byte("late"))
	require.NoError(t, err)
	_, err = halfway.Open(late)
	assert.NoError(t, err)
	_, err = ring().Open(early)
	assert.NoError(t, err)

	key("remove", first)
	_, err = ring().Open(early)
	assert.ErrorIs(t, err, secret.ErrNoKey)

	for cause, args := range map[string][]string{
		"exists":          {"key", "new", file},
		"the current key": {"key", "remove", file, second},
		"no such key":     {"key", "use", file, first},
		"usage":           {"key", "use", file},
		"no such file":    {"key", "add", file + ".absent"},
		"unknown command": {"key", "roll"},
	} {
		_, err := execute(args...)
		assert.ErrorContains(t, err, cause)
	}
	assert.Equal(t, []string{second}, key("list"))
	info, err := os.Stat(file)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
}

func TestABadLogSettingIsNamed(t *testing.T) {
	for _, setting := range []string{"SLIPWAY_LOG_LEVEL", "SLIPWAY_LOG_FORMAT"} {
		_, err := newLogger(func(key string) string { return map[string]string{setting: "loud"}[key] }, io.Discard)
		assert.ErrorContains(t, err, setting+` is "loud"`)
	}
}

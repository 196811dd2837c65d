package api_test

import (
	"strings"
	"testing"

	"filippo.io/age"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/api"
)

func newKey(t *testing.T) *age.X25519Identity {
	t.Helper()
	key, err := age.GenerateX25519Identity()
	require.NoError(t, err)
	return key
}

func seal(t *testing.T, key *age.X25519Identity, value string) api.Sealed {
	t.Helper()
	sealed, err := api.Seal(key.Recipient().String(), []byte(value))
	require.NoError(t, err)
	return sealed
}

func TestSealedOpensOnlyWithItsKey(t *testing.T) {
	key, other := newKey(t), newKey(t)
	sealed := seal(t, key, "open sesame")
	assert.NotContains(t, sealed, "sesame")

	value, err := sealed.Open(other, key)
	require.NoError(t, err)
	assert.Equal(t, "open sesame", string(value))

	_, err = sealed.Open(other)
	assert.Error(t, err)
}

func TestSealDoesNotRepeatAPrivateKeyGivenByMistake(t *testing.T) {
	private := newKey(t).String()
	_, err := api.Seal(private, []byte("value"))
	require.ErrorContains(t, err, "not an age public key")
	assert.NotContains(t, err.Error(), private)
}

func TestOnlyTheWholeFormIsSealed(t *testing.T) {
	key := newKey(t)
	sealed := seal(t, key, "value")
	assert.True(t, sealed.Valid())
	for _, text := range []api.Sealed{"", "in the clear", "x" + sealed, sealed + " and more", "sealed:v1:short:AAAA"} {
		assert.False(t, text.Valid(), text)
		assert.Empty(t, text.Fingerprint(), text)
		_, err := text.Open(key)
		assert.ErrorContains(t, err, "not sealed", text)
	}
}

func TestOpenRefusesAnotherValuesFingerprint(t *testing.T) {
	key := newKey(t)
	sealed := seal(t, key, "one")
	forged := api.Sealed(strings.Replace(string(sealed), sealed.Fingerprint(), api.Fingerprint([]byte("two")), 1))
	_, err := forged.Open(key)
	assert.ErrorContains(t, err, "does not match its fingerprint")
}

func TestDigestCountsASecretByItsValue(t *testing.T) {
	digest := func(sealed api.Sealed) string {
		sum, err := api.Digest(api.AROHCPSpec{PullSecret: sealed})
		require.NoError(t, err)
		return sum
	}
	first, again := seal(t, newKey(t), "one"), seal(t, newKey(t), "one")
	require.NotEqual(t, first, again)
	assert.Equal(t, digest(first), digest(again))
	assert.NotEqual(t, digest(first), digest(seal(t, newKey(t), "two")))
}

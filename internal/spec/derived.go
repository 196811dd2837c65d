package spec

import (
	"crypto/sha256"
	"encoding/base32"
	"strings"

	"github.com/slipway/slipway/api"
)

// VaultName is the name of a cluster's Key Vault, which must be unique across Azure.
func VaultName(t api.Target) string { return "cust-kv-" + derive("vault", t, 13) }

// AppUniqueName is the uniqueName of a cluster's Entra application.
func AppUniqueName(t api.Target) string { return "slipway-" + derive("app", t, 26) }

// derive gives a cluster a stable string of [a-z2-7]. There is no state file,
// so changing it would lose every existing cluster's vault and application.
func derive(purpose string, t api.Target, length int) string {
	sum := sha256.Sum256([]byte("slipway " + purpose + " v1\x00" + t.Cluster()))
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:length])
}

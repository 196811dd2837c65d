package spec

import (
	"crypto/rsa"
	"strings"

	"golang.org/x/crypto/ssh"
)

// sshPublicKey checks for a key that Azure accepts. It never quotes the value, which may be the private half.
func (c *checker) sshPublicKey(key, value string) {
	const cure = `Give the one line of a .pub file, from "slipway jump-key" or "ssh-keygen -t ed25519".`
	if value == "" {
		return
	}
	value = strings.TrimSpace(value)
	parsed, _, options, _, err := ssh.ParseAuthorizedKey([]byte(value))
	switch {
	case strings.Contains(value, "PRIVATE KEY"):
		c.add(key, cure, "is a private key")
	case err != nil || len(options) > 0 || strings.ContainsAny(value, "\r\n"):
		c.add(key, cure, "is not one OpenSSH public key")
	case parsed.Type() != ssh.KeyAlgoED25519 && rsaBits(parsed) < 2048:
		c.add(key, cure, "is neither Ed25519 nor RSA of 2048 bits or more")
	}
}

// rsaBits is 0 for a key of another type.
func rsaBits(key ssh.PublicKey) int {
	if wrapped, ok := key.(ssh.CryptoPublicKey); ok {
		if public, ok := wrapped.CryptoPublicKey().(*rsa.PublicKey); ok {
			return public.N.BitLen()
		}
	}
	return 0
}

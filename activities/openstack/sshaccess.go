package openstack

import (
	"crypto/ed25519"
	"encoding/pem"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/slipway/slipway/internal/secret"
)

const (
	// hostKeyKey is the metadata key of the server's public host key.
	hostKeyKey = "slipway_host_key"
	// workerKeyKey, with 0, 1 and so on after it, holds the pieces of the sealed seed of the workers' Ed25519 key.
	workerKeyKey = "slipway_worker_key_"

	maxMetadataValue = 255
)

// sshAccess is how a worker and a management server know each other. It is made with the
// server, since nothing can be added later without it, and kept in the server's metadata.
type sshAccess struct {
	hostPrivate, hostPublic string
	workerSeed              []byte
	workerPublic            string
}

func newSSHAccess() (access sshAccess, err error) {
	var host, worker ed25519.PrivateKey
	if host, access.hostPublic, err = newSSHKey(); err != nil {
		return access, err
	}
	if worker, access.workerPublic, err = newSSHKey(); err != nil {
		return access, err
	}
	block, err := ssh.MarshalPrivateKey(host, "")
	if err != nil {
		return access, err
	}
	access.hostPrivate, access.workerSeed = string(pem.EncodeToMemory(block)), worker.Seed()
	return access, nil
}

func newSSHKey() (private ed25519.PrivateKey, authorized string, err error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, "", err
	}
	key, err := ssh.NewPublicKey(public)
	if err != nil {
		return nil, "", err
	}
	return private, strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key))), nil
}

func (a sshAccess) metadata(keys secret.Keyring) (map[string]string, error) {
	sealed, err := keys.Seal(a.workerSeed)
	metadata := map[string]string{hostKeyKey: a.hostPublic}
	for i, piece := range slices.Collect(slices.Chunk([]byte(sealed), maxMetadataValue)) {
		metadata[workerKeyKey+strconv.Itoa(i)] = string(piece)
	}
	return metadata, err
}

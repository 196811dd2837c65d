package api

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"filippo.io/age"
)

// Sealed is a secret encrypted with age, fit for a workflow's history:
// "sealed:v1:<fingerprint>:<base64 ciphertext>". The fingerprint lets two
// sealings of one value be compared, so seal only values that cannot be guessed.
type Sealed string

var sealedForm = regexp.MustCompile(`sealed:v1:([0-9a-f]{16}):([A-Za-z0-9+/]+=*)`)

// Seal encrypts a value to an age public key: WorkerInfo.PublicKey on the way
// in, the caller's one-time key on the way out.
func Seal(publicKey string, value []byte) (Sealed, error) {
	recipient, err := age.ParseX25519Recipient(publicKey)
	if err != nil {
		// Not quoted: the usual mistake is to pass the private key.
		return "", errors.New(`cannot seal: the key is not an age public key ("age1...")`)
	}
	var box bytes.Buffer
	writer, err := age.Encrypt(&box, recipient)
	if err == nil {
		_, err = writer.Write(value)
	}
	if err == nil {
		err = writer.Close()
	}
	if err != nil {
		return "", fmt.Errorf("cannot seal: %w", err)
	}
	return Sealed("sealed:v1:" + Fingerprint(value) + ":" + base64.StdEncoding.EncodeToString(box.Bytes())), nil
}

// Fingerprint identifies a secret without revealing it.
func Fingerprint(value []byte) string {
	sum := sha256.Sum256(append([]byte("slipway fingerprint v1\x00"), value...))
	return hex.EncodeToString(sum[:8])
}

// Valid reports whether s has the sealed form. A secret in the clear has not.
func (s Sealed) Valid() bool { return s != "" && sealedForm.FindString(string(s)) == string(s) }

// Fingerprint is that of the value inside, or empty if s is not Valid.
func (s Sealed) Fingerprint() string {
	if !s.Valid() {
		return ""
	}
	return strings.Split(string(s), ":")[2]
}

// Open decrypts s with whichever of the keys fits.
func (s Sealed) Open(keys ...age.Identity) ([]byte, error) {
	if !s.Valid() {
		return nil, errors.New("the value is not sealed")
	}
	box := base64.NewDecoder(base64.StdEncoding, strings.NewReader(strings.Split(string(s), ":")[3]))
	reader, err := age.Decrypt(box, keys...)
	if err != nil {
		return nil, err
	}
	value, err := io.ReadAll(reader)
	if err != nil {
		return nil, err
	}
	if Fingerprint(value) != s.Fingerprint() {
		return nil, errors.New("the sealed value does not match its fingerprint")
	}
	return value, nil
}

// Digest hashes a value's JSON, counting each Sealed by its fingerprint, since ciphertext never repeats.
func Digest[T any](value T) (string, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(sealedForm.ReplaceAll(data, []byte("sealed:$1")))
	return hex.EncodeToString(sum[:16]), nil
}

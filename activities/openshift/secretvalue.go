package openshift

import (
	"context"
	"encoding/base64"

	"github.com/slipway/slipway/internal/resource"
)

// SecretValue reads one key of a Secret. It is empty if either is absent.
func (c *Cluster) SecretValue(ctx context.Context, ref resource.ObjectRef, key string) (string, error) {
	live, err := c.get(ctx, ref)
	if err != nil {
		return "", err
	}
	value, err := base64.StdEncoding.DecodeString(textAt(live, "data", key))
	return string(value), err
}

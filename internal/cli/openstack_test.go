package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/internal/spec"
)

func TestAnOpenStackClusterIsNamedByItsProjectAndNotAnAzureSubscription(t *testing.T) {
	t.Setenv("ARM_SUBSCRIPTION_ID", "00000000-0000-0000-0000-000000000001")
	for _, project := range []string{"", "0a1b"} {
		c, err := selector{name: "slurm", kind: "openstack", subscription: project}.cluster()
		require.NoError(t, err)
		assert.Equal(t, project, spec.Name(c.spec).Subscription)
	}
}

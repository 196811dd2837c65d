package arohcp

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/activities/azure"
)

func TestARegionMayListStreamsOrPatches(t *testing.T) {
	for _, c := range []struct{ listed, offered, refused []string }{
		{[]string{"4.22", "4.21"}, []string{"4.22", "4.21.7"}, []string{"4.20", "4.20.9"}},
		{[]string{"4.22.9", "4.21.1"}, []string{"4.22", "4.21.1"}, []string{"4.20", "4.21.7"}},
		{[]string{"4.22.9", "4.22"}, []string{"4.22", "4.22.9"}, []string{"4.21", "4.22.8"}},
	} {
		var enabled []azure.HCPVersion
		for _, version := range c.listed {
			enabled = append(enabled, azure.HCPVersion{Channel: "stable", Version: version})
		}
		channels := byChannel(enabled)
		require.Len(t, channels, 1)
		assert.NotContains(t, channels[0].Patches, "4.22")
		for _, version := range c.offered {
			_, ok := offers(channels[0], version)
			assert.True(t, ok, "%s among %s", version, c.listed)
		}
		for _, version := range c.refused {
			_, ok := offers(channels[0], version)
			assert.False(t, ok, "%s among %s", version, c.listed)
		}
	}
}

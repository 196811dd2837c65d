package entra

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/internal/resource"
)

func TestAnUndoRemovesTheOwnerThatItAddedEvenIfTheListLags(t *testing.T) {
	for name, listed := range map[string][]string{"fresh": {"earlier", "added"}, "stale": {"earlier"}} {
		var removed []string
		tags := append(appRecords.tags(resource.ForProfile, "earlier", "added", "caller"),
			appRecords.tags(resource.ForCaller, "caller")...)
		list := owners{
			records: appRecords,
			setTags: func(_ context.Context, written []string) error { tags = written; return nil },
			remove:  func(_ context.Context, id string) error { removed = append(removed, id); return nil },
		}
		before := ownership{owners: []string{"earlier"}, granted: []string{"earlier"}}
		now := ownership{owners: listed, granted: []string{"earlier", "added", "caller"}}
		require.NoError(t, graph{}.setOwners(t.Context(), list, tags, before, now, true))
		assert.Equal(t, []string{"added"}, removed, name)
		assert.Equal(t, before.granted, appRecords.in(tags, resource.ForProfile), name)
	}
}

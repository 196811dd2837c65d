package worker

import (
	"slices"

	"go.temporal.io/sdk/activity"
	sdkworker "go.temporal.io/sdk/worker"

	"github.com/slipway/slipway/internal/saga"
)

// readingActivities is all that a read-only worker runs. Leaving out workflows is not
// enough: whoever may use the namespace can schedule an activity from a workflow of their own.
var readingActivities = []string{
	saga.ActivityIdentify, saga.ActivityPlan, saga.ActivityOutputs, saga.ActivityPlatform, saga.ActivityVersions,
	saga.ActivityPermissions, saga.ActivityNodePools, saga.ActivityList, saga.ActivityWorkerInfo, saga.ActivityCredentialAges,
}

// readOnly drops every other activity.
type readOnly struct{ sdkworker.Registry }

func (r readOnly) RegisterActivityWithOptions(fn any, options activity.RegisterOptions) {
	if slices.Contains(readingActivities, options.Name) {
		r.Registry.RegisterActivityWithOptions(fn, options)
	}
}

func (readOnly) RegisterActivity(any) {}

// Package worker registers every workflow and activity, for both binaries and for the tests.
package worker

import (
	"log/slog"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/interceptor"
	sdkworker "go.temporal.io/sdk/worker"

	"github.com/slipway/slipway/activities/events"
	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/saga"
)

// workflowSlots is small for the same reason as busySlots: a workflow task is all CPU.
const workflowSlots = 8

// Options are the settings of the Temporal worker.
func Options() sdkworker.Options {
	activities := newActivitySlots()
	// Each fails only on a number below one, or a missing supplier.
	workflowTasks, _ := sdkworker.NewFixedSizeSlotSupplier(workflowSlots)
	others, _ := sdkworker.NewFixedSizeSlotSupplier(allSlots)
	tuner, _ := sdkworker.NewCompositeTuner(sdkworker.CompositeTunerOptions{
		WorkflowSlotSupplier: workflowTasks, ActivitySlotSupplier: activities,
		LocalActivitySlotSupplier: others, NexusSlotSupplier: others, SessionActivitySlotSupplier: others,
	})
	return sdkworker.Options{
		Tuner:                            tuner,
		Interceptors:                     []interceptor.WorkerInterceptor{activities},
		WorkerStopTimeout:                saga.AttemptTimeout,
		MaxHeartbeatThrottleInterval:     saga.HeartbeatInterval,
		StickyScheduleToStartTimeout:     2 * time.Second,
		MaxConcurrentActivityTaskPollers: 8,
		// Two pollers for the shared queue, and two for the sticky one. With MaxConcurrentWorkflowTaskPollers, all
		// move to the sticky queue when it reports a backlog, and no new run starts until one of those polls ends.
		WorkflowTaskPollerBehavior: sdkworker.NewPollerBehaviorAutoscaling(sdkworker.PollerBehaviorAutoscalingOptions{
			InitialNumberOfPollers: 2, MinimumNumberOfPollers: 2, MaximumNumberOfPollers: 2,
		}),
		// Steps that start together go straight to this worker, which saves the server a write for each.
		MaxEagerActivityReservationsPerWorkflowTask: new(eagerSlots),
		// The default, one second, mistakes a starved machine for a deadlock.
		DeadlockDetectionTimeout: 5 * time.Second,
	}
}

// Start begins to poll, with the settings that getenv gives. stop lets calls in flight finish.
func Start(c client.Client, getenv func(string) string, logger *slog.Logger) (stop func(), err error) {
	return start(c, Options(), getenv, nil, logger)
}

func start(
	c client.Client, options sdkworker.Options, getenv func(string) string, observe func(api.Event),
	logger *slog.Logger,
) (stop func(), err error) {
	settings, publisher, err := configure(getenv, observe)
	if err != nil {
		return nil, err
	}
	options.Interceptors = append(options.Interceptors, &events.Stalls{Publisher: publisher, After: settings.stallTime})
	w := sdkworker.New(c, api.TaskQueue, options)
	if err := register(w, settings, publisher, getenv); err != nil {
		return nil, err
	}
	if getenv("SLIPWAY_KEY_FILE") == "" {
		logger.Warn("SLIPWAY_KEY_FILE is not set, so this worker cannot take a secret such as a pull secret")
	}
	if err := w.Start(); err != nil {
		return nil, err
	}
	return w.Stop, nil
}

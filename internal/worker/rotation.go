package worker

import (
	"github.com/slipway/slipway/activities/azure"
	"github.com/slipway/slipway/activities/entra"
	"github.com/slipway/slipway/activities/schedule"
	"github.com/slipway/slipway/internal/rotation"
)

func wireRotation(w *wiring) error {
	w.handle(schedule.Handler())
	w.handle(entra.RotationHandlers(w.clouds, w.passwordLifetime)...)
	w.handle(azure.EtcdKeyHandlers(w.clouds)...)
	rotation.Activities{Planner: w.planner, PasswordLifetime: w.passwordLifetime, Local: w.getenv("SLIPWAY_LOCAL") != ""}.Register(w.registry)
	return nil
}

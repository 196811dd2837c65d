package worker

import (
	"github.com/slipway/slipway/activities/azure"
	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/kinds/arc"
	"github.com/slipway/slipway/internal/kinds/azurekind"
)

func wireArc(w *wiring) error {
	w.handle(azure.ArcHandler(w.clouds))
	w.planner.Kinds[api.KindArc] = arc.Kind{Base: azurekind.Base{Clouds: w.clouds}}
	return nil
}

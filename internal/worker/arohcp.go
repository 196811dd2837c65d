package worker

import (
	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/kinds/arohcp"
	"github.com/slipway/slipway/internal/kinds/azurekind"
)

func wireAROHCP(w *wiring) error {
	w.planner.Kinds[api.KindAROHCP] = arohcp.Kind{Base: azurekind.Base{Clouds: w.clouds}}
	return nil
}

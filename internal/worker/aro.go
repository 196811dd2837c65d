package worker

import (
	"github.com/slipway/slipway/activities/azure"
	"github.com/slipway/slipway/activities/entra"
	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/kinds/aro"
	"github.com/slipway/slipway/internal/kinds/azurekind"
)

func wireARO(w *wiring) error {
	clusters, err := w.clusters()
	if err != nil {
		return err
	}
	secrets := entra.ClientSecrets{Clouds: w.clouds, Lifetime: w.passwordLifetime}
	w.handle(azure.AROHandler(w.clouds, w.keys, secrets))
	w.handle(azure.ARORotationHandlers(w.clouds, secrets)...)
	w.planner.Kinds[api.KindARO] = aro.Kind{Base: azurekind.Base{Clouds: w.clouds}, Clusters: clusters}
	return nil
}

package worker

import (
	"github.com/slipway/slipway/activities/azure"
	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/kinds/azurekind"
	"github.com/slipway/slipway/internal/kinds/azurevm"
)

func wireAzureVM(w *wiring) error {
	w.handle(azure.StorageHandlers(w.clouds)...)
	w.planner.Kinds[api.KindAzureVM] = azurevm.Kind{Base: azurekind.Base{Clouds: w.clouds}}
	return nil
}

package worker

import (
	"github.com/slipway/slipway/activities/azure"
	"github.com/slipway/slipway/activities/entra"
	"github.com/slipway/slipway/api"
)

func wireAzure(w *wiring) error {
	w.handle(azure.Handlers(w.clouds, w.keys, entra.Directory{Clouds: w.clouds})...)
	w.handle(entra.Handlers(w.clouds, w.passwordLifetime)...)
	for _, name := range w.clouds.Names() {
		label := "azure"
		if name != api.DefaultCloud {
			label += "/" + name
		}
		w.logins = append(w.logins, login{label, api.Target{Kind: api.KindAROHCP, Cloud: name}})
	}
	return nil
}

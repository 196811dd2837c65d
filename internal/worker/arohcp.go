package worker

import (
	"errors"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/kinds/arohcp"
	"github.com/slipway/slipway/internal/kinds/azurekind"
)

func wireAROHCP(w *wiring) error {
	clusters, errClusters := w.clusters()
	prefixes, errPrefixes := sourcePrefixes(w.getenv)
	if err := errors.Join(errClusters, errPrefixes); err != nil {
		return err
	}
	wireOpenShift(w, clusters)
	w.planner.Kinds[api.KindAROHCP] = arohcp.Kind{Base: azurekind.Base{Clouds: w.clouds}, Clusters: clusters, SourcePrefixes: prefixes}
	return nil
}

package worker

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/slipway/slipway/activities/azure"
	"github.com/slipway/slipway/activities/entra"
	"github.com/slipway/slipway/activities/openshift"
	"github.com/slipway/slipway/internal/access"
	"github.com/slipway/slipway/internal/resource"
	"github.com/slipway/slipway/internal/saga"
)

// clusters is the worker's one way into clusters' APIs.
func (w *wiring) clusters() (*openshift.Clusters, error) {
	transport, ok := w.http.Transport.(*http.Transport)
	if !ok {
		return nil, errors.New("the worker's HTTP client has no transport to connect to clusters with")
	}
	return &openshift.Clusters{Keys: w.keys, Transport: transport}, nil
}

func wireOpenShift(w *wiring, clusters *openshift.Clusters) {
	w.handle(azure.PrivateHandlers(w.clouds, clusters.Dialer())...)
	w.handle(openshift.Handlers(clusters, openshift.Sources{
		ClientID: entra.Directory{Clouds: w.clouds}.ClientID,
		VaultSecret: func(ctx context.Context, run saga.Run, id resource.ID) (string, error) {
			s, err := w.clouds.Session(ctx, run.Target)
			if err != nil {
				return "", err
			}
			stored, err := azure.StoredValue(ctx, s, id)
			return stored.Value, err
		},
	})...)
	access.Activities{Planner: w.planner, Clusters: clusters}.Register(w.registry)
}

// sourcePrefixes reads the ranges from which the workers connect to jump boxes.
func sourcePrefixes(getenv func(string) string) ([]string, error) {
	const key = "SLIPWAY_SOURCE_PREFIXES"
	prefixes := strings.Fields(strings.ReplaceAll(getenv(key), ",", " "))
	for _, text := range prefixes {
		if prefix, err := netip.ParsePrefix(text); err != nil || !prefix.Addr().Is4() || prefix != prefix.Masked() || prefix.Bits() == 0 {
			return nil, fmt.Errorf("%s holds %q: list the workers' own IPv4 ranges, such as 198.51.100.7/32, with commas between them", key, text)
		}
	}
	slices.Sort(prefixes)
	return slices.Compact(prefixes), nil
}

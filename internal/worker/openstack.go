package worker

import (
	"github.com/slipway/slipway/activities/openstack"
	"github.com/slipway/slipway/api"
	kind "github.com/slipway/slipway/internal/kinds/openstack"
)

func wireOpenStack(w *wiring) error {
	clusters, err := w.clusters()
	if err != nil {
		return err
	}
	dial := clusters.Dialer().Connect
	cloud := openstack.NewCloud(w.getenv, w.http, w.keys)
	w.handle(openstack.Handlers(cloud)...)
	w.handle(openstack.RotationHandlers(cloud, dial)...)
	w.planner.Kinds[api.KindOpenStack] = kind.Kind{Cloud: cloud, Dial: dial}
	if cloud.Configured() {
		w.logins = append(w.logins, login{"openstack", api.Target{Kind: api.KindOpenStack}})
	}
	return nil
}

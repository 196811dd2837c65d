package arohcp

import (
	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/planner"
	"github.com/slipway/slipway/internal/resource"
	"github.com/slipway/slipway/internal/saga"
	"github.com/slipway/slipway/internal/spec"
)

// checkSupport finds what the service's schema allows and some of its releases refuse.
// No call tells which release a region runs, so these only warn.
func checkSupport(request saga.Request, changes []planner.Item) (verdict planner.Verdict) {
	for _, item := range changes {
		if item.Action != api.ActionCreate {
			continue
		}
		switch r := item.Resource.(type) {
		case resource.HCPCluster:
			if r.IngressVisibility == "Disabled" {
				verdict.Warn(item.Step, "the service may refuse a disabled ingress", `Set ingress_visibility to "Private".`)
			}
			if r.APIVisibility == "Private" && spec.CompareVersions(r.Version, "4.22") < 0 {
				verdict.Warn(item.Step, "the service may refuse a private API before version 4.22", "Set cluster_version to 4.22 or later.")
			}
		case resource.NodePool:
			if minorOf(draft(request).Spec.ClusterVersion)-minorOf(r.Version) > maxSkew {
				verdict.Warn(item.Step, "the service may refuse a pool that is more than two minor versions behind its control plane", "Give the pool a later version.")
			}
		}
	}
	return verdict
}

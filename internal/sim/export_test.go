package sim

import "github.com/slipway/slipway/internal/sim/arm"

// ClusterAt shows tests what a Kubernetes stand-in would see.
func (s *Simulator) ClusterAt(host string) (c arm.Cluster, ok bool) {
	s.world.Do(func() { c, ok = s.arm.ClusterAt(host) })
	return c, ok
}

package sim

import "github.com/slipway/slipway/internal/sim/openstack"

func init() {
	services = append(services, func(s *Simulator) error {
		openstack.Add(s.world)
		return nil
	})
}

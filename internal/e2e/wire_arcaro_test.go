package e2e

import "slices"

func init() { scenarios = slices.Concat(scenarios, arcScenarios, aroScenarios) }

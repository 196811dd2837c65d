package e2e

func init() { scenarios = append(scenarios, rotationScenarios...) }

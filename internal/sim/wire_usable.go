package sim

func init() { services = append(services, (*Simulator).addKubernetes) }

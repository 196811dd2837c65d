package arm

func init() { providers = append(providers, (*Service).addArc, (*Service).addARO) }

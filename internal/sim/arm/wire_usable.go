package arm

func init() { providers = append(providers, (*Service).addExtensions) }

package worker

func init() { parts = append(parts, wireRotation) }

package worker

func init() { parts = append(parts, wireArc, wireARO) }

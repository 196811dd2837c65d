package api

func init() {
	kinds[KindArc] = func() Body { return &ArcSpec{} }
}

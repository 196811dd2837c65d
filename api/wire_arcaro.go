package api

func init() {
	kinds[KindArc] = func() Body { return &ArcSpec{} }
	kinds[KindARO] = func() Body { return &AROSpec{} }
}

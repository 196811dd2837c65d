package api

func init() { kinds[KindOpenStack] = func() Body { return &OpenStackSpec{} } }

package api

func init() { kinds[KindAzureVM] = func() Body { return &AzureVMSpec{} } }

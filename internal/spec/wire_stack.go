package spec

import "github.com/slipway/slipway/api"

func init() { kinds[api.KindAzureVM] = rulesOf(fillAzureVM, checkAzureVM, nameAzureVM) }

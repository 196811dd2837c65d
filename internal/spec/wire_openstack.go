package spec

import "github.com/slipway/slipway/api"

func init() { kinds[api.KindOpenStack] = rulesOf(fillOpenStack, checkOpenStack, nameOpenStack) }

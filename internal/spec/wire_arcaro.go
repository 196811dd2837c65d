package spec

import "github.com/slipway/slipway/api"

func init() {
	kinds[api.KindArc] = rulesOf(fillArc, checkArc, nameArc)
	kinds[api.KindARO] = rulesOf(fillARO, checkARO, nameARO)
}

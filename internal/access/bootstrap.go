package access

import (
	"slices"

	"github.com/slipway/slipway/internal/blueprint"
	"github.com/slipway/slipway/internal/planner"
	"github.com/slipway/slipway/internal/saga"
)

// SurveyBootstrap is the scope of saga.Bootstrap, for any kind. To release, it names all that bootstrap could have made.
func SurveyBootstrap(request saga.Request, b blueprint.Bootstrap) planner.Survey {
	if request.Mode != saga.Release {
		return planner.Survey{Wanted: b.Resources()}
	}
	b.GitOpsRepo = "any"
	if b.Hosted != nil {
		b.Hosted = &blueprint.Hosted{Stored: true}
	}
	return planner.Survey{Candidates: slices.DeleteFunc(b.Resources(), func(r saga.Resource) bool { return r.Info().Unowned })}
}

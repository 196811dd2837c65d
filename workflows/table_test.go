package workflows

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/slipway/slipway/api"
)

type resultTypes struct {
	worker.WorkflowRegistry
	byName map[string]string
}

func (r resultTypes) RegisterWorkflowWithOptions(fn any, options workflow.RegisterOptions) {
	r.byName[options.Name] = reflect.TypeOf(fn).Out(0).String()
}

// The schemas and the Nexus service come from api.Workflows.
func TestThePublishedWorkflowsAreTheRegisteredOnes(t *testing.T) {
	for reads, register := range map[bool]func(worker.WorkflowRegistry){true: RegisterReading, false: RegisterWriting} {
		published, registered := map[string]string{}, resultTypes{byName: map[string]string{}}
		for _, w := range api.Workflows() {
			if (w.Effect == api.Reads) == reads {
				published[w.Name] = w.Result.String()
			}
		}
		register(registered)
		assert.Equal(t, registered.byName, published, "mend the table in api/workflows.go, and run `go generate ./schemas`")
	}
}

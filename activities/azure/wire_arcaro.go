package azure

import (
	"strings"

	"github.com/slipway/slipway/internal/resource"
)

func init() {
	principals[strings.ToLower(resource.ArcClusterType)] = arcPrincipal
	managedGroups[strings.ToLower(resource.AROClusterType)] = aroManagedGroup
}

package azure

import (
	"context"
	"strings"

	hcp "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/redhatopenshifthcp/armredhatopenshifthcp"

	"github.com/slipway/slipway/internal/cloud"
	"github.com/slipway/slipway/internal/resource"
	"github.com/slipway/slipway/internal/saga"
)

// HCPFacts is a cluster as the service holds it, with the values that the service chose.
type HCPFacts struct {
	resource.HCPCluster
	// State is empty if there is no such cluster.
	State                         string
	Mark                          *saga.Mark
	APIURL, ConsoleURL, IssuerURL string
	// AppsDomain is where routes are served.
	AppsDomain string
}

// ReadHCPCluster reads a cluster.
func ReadHCPCluster(ctx context.Context, s *cloud.Session, id resource.ID) (HCPFacts, error) {
	live, err := fetch(ctx, s, id, getHCPCluster)
	if live == nil {
		return HCPFacts{}, err
	}
	v, p := readHCPCluster(resource.HCPCluster{Tracked: resource.Tracked{ID: id}}, *live), val(live.Properties)
	facts := HCPFacts{
		HCPCluster: v.have, State: v.state, Mark: v.tags.mark(id),
		APIURL: val(val(p.API).URL), ConsoleURL: strings.TrimRight(val(val(p.Console).URL), "/"), IssuerURL: val(val(p.Platform).IssuerURL),
	}
	if dns := val(p.DNS); val(dns.BaseDomain) != "" {
		facts.AppsDomain = "apps.aro." + val(dns.BaseDomainPrefix) + "." + val(dns.BaseDomain)
	}
	return facts, nil
}

func hcpManagedGroup(ctx context.Context, s *cloud.Session, id resource.ID) (resource.ID, error) {
	cluster, err := ReadHCPCluster(ctx, s, id)
	return resource.GroupID(s.Subscription, cluster.ManagedGroup), err
}

// HCPVersion is an OpenShift version that a region has enabled in a channel.
type HCPVersion struct{ Version, Channel string }

// HCPVersions lists those of a region.
func HCPVersions(ctx context.Context, s *cloud.Session, location string) ([]HCPVersion, error) {
	return all(ctx, client(s, hcp.NewHcpOpenShiftVersionsClient).NewListPager(location, nil),
		func(page hcp.HcpOpenShiftVersionsClientListResponse) (enabled []HCPVersion) {
			for _, version := range page.Value {
				if p := val(version.Properties); val(p.Enabled) {
					// Outside the stable channel a name may end in "-<channel>".
					enabled = append(enabled, HCPVersion{strings.TrimSuffix(val(version.Name), "-"+val(p.ChannelGroup)), val(p.ChannelGroup)})
				}
			}
			return enabled
		})
}

package openstack

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/keypairs"
	"github.com/gophercloud/gophercloud/v2/openstack/compute/v2/servers"
	"github.com/gophercloud/gophercloud/v2/openstack/image/v2/images"

	"github.com/slipway/slipway/internal/driver"
	"github.com/slipway/slipway/internal/resource"
	"github.com/slipway/slipway/internal/saga"
)

// What a cluster makes for itself bears no mark of Slipway's. It is known by
// the cluster's whole ID, whose hash no other cluster shares.

const computeTag = "compute"

var (
	errOnlyTheCluster = errors.New("only the cluster itself makes these")
	timestamp         = regexp.MustCompile(`^[0-9]+$`)
)

func stamped(name, prefix string, id resource.CitCID) bool {
	rest, ok := strings.CutPrefix(name, prefix+string(id)+"-v")
	return ok && timestamp.MatchString(rest)
}

func isPackerServer(s servers.Server, id resource.CitCID) bool { return stamped(s.Name, "packer-", id) }

func isNode(s servers.Server, id resource.CitCID) bool {
	return isPackerServer(s, id) || s.Metadata[clusterKey] == string(id) && s.Tags != nil && slices.Contains(*s.Tags, computeTag)
}

// offspring is the observation of some of them. While the management server
// lives it can make more, so none now still leaves a step for a destroy to run.
func offspring[R saga.Resource](ctx context.Context, p project, c resource.CitC, have R, count int) (driver.Observation[R], error) {
	seen := driver.Observation[R]{State: driver.Ready, Have: have, Mark: &saga.Mark{Cluster: saga.ClusterHash(p.run.Target)}}
	if count > 0 {
		return seen, nil
	}
	mgmt, err := server.find(ctx, p, resource.OpenStackServer{CitC: c})
	if err != nil || mgmt.id == "" {
		return driver.Observation[R]{}, err
	}
	return seen, nil
}

// nodes drives resource.OpenStackNodes.
type nodes struct{ cloud *Cloud }

func (d nodes) list(ctx context.Context, run saga.Run, id resource.CitCID) (project, []servers.Server, error) {
	p, err := d.cloud.project(ctx, run)
	if err != nil {
		return p, nil, err
	}
	all, err := p.servers(ctx)
	return p, slices.DeleteFunc(all, func(s servers.Server) bool { return !isNode(s, id) }), err
}

func (d nodes) Observe(ctx context.Context, run saga.Run, want resource.OpenStackNodes) (driver.Observation[resource.OpenStackNodes], error) {
	p, found, err := d.list(ctx, run, want.Cluster)
	if err != nil {
		return driver.Observation[resource.OpenStackNodes]{}, err
	}
	want.Names = slices.Sorted(slices.Values(mapped(found, func(s servers.Server) string { return s.Name })))
	seen, err := offspring(ctx, p, want.CitC, want, len(found))
	if len(found) > 0 && !slices.ContainsFunc(found, func(s servers.Server) bool { return s.TaskState != "deleting" }) {
		seen.State, seen.Detail = driver.Deleting, fmt.Sprintf("Nova is deleting %d", len(found))
	}
	return seen, err
}

func (nodes) Put(context.Context, saga.Run, driver.Change[resource.OpenStackNodes]) (*saga.Operation, error) {
	return nil, errOnlyTheCluster
}

func (d nodes) Remove(ctx context.Context, run saga.Run, seen driver.Observation[resource.OpenStackNodes]) (*saga.Operation, error) {
	p, found, err := d.list(ctx, run, seen.Have.Cluster)
	for _, s := range found {
		// Only the server knows the name of Packer's temporary keypair, so that goes first.
		if err == nil && isPackerServer(s, seen.Have.Cluster) && strings.HasPrefix(s.KeyName, "packer_") {
			err = unlessGone(keypairs.Delete(ctx, p.compute, s.KeyName, nil).Err)
		}
		if err == nil && s.TaskState != "deleting" {
			err = unlessGone(servers.Delete(ctx, p.compute, s.ID).Err)
		}
	}
	return &saga.Operation{}, err
}

// nodeImages drives resource.OpenStackImages.
type nodeImages struct{ cloud *Cloud }

func (d nodeImages) list(ctx context.Context, run saga.Run, id resource.CitCID) (project, []images.Image, error) {
	p, err := d.cloud.project(ctx, run)
	if err != nil {
		return p, nil, err
	}
	// Packer tags an image last, so one that it was still building is known only by its name.
	all, err := everyPage(ctx, images.List(p.image, images.ListOpts{Owner: p.ProjectID}), images.ExtractImages)
	return p, slices.DeleteFunc(all, func(image images.Image) bool {
		label, labelled := image.Properties[clusterKey]
		return !stamped(image.Name, "citc-slurm-compute-", id) || labelled && label != string(id)
	}), err
}

func (d nodeImages) Observe(ctx context.Context, run saga.Run, want resource.OpenStackImages) (driver.Observation[resource.OpenStackImages], error) {
	p, found, err := d.list(ctx, run, want.Cluster)
	if err != nil {
		return driver.Observation[resource.OpenStackImages]{}, err
	}
	want.Names = slices.Sorted(slices.Values(mapped(found, func(image images.Image) string { return image.Name })))
	return offspring(ctx, p, want.CitC, want, len(found))
}

func (nodeImages) Put(context.Context, saga.Run, driver.Change[resource.OpenStackImages]) (*saga.Operation, error) {
	return nil, errOnlyTheCluster
}

func (d nodeImages) Remove(ctx context.Context, run saga.Run, seen driver.Observation[resource.OpenStackImages]) (*saga.Operation, error) {
	p, found, err := d.list(ctx, run, seen.Have.Cluster)
	for _, image := range found {
		if err == nil && image.Protected {
			err = driver.Fail("image "+image.Name+" is protected", "Unprotect it, or rename it to keep it.")
		}
		if err == nil {
			err = unlessGone(images.Delete(ctx, p.image, image.ID).Err)
		}
	}
	return nil, err
}

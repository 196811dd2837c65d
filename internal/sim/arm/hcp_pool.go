package arm

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/slipway/slipway/internal/sim/core"
)

var (
	labelKey   = regexp.MustCompile(`^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?[a-zA-Z0-9]([-\w.]{0,61}[a-zA-Z0-9])?$`)
	labelValue = regexp.MustCompile(`^([a-zA-Z0-9]([-\w.]{0,61}[a-zA-Z0-9])?)?$`)
)

func (s *Service) checkPool(w *write) error {
	var f findings
	body, cluster := w.Body, w.resource.parent
	f.require(hcpChildName.MatchString(w.resource.Name), "name", "must match %s", hcpChildName)
	f.require(body.Str("location") == cluster.location(), "location", "must be the cluster's location")
	f.known(body, "properties", "autoRepair autoScaling labels nodeDrainTimeoutMinutes platform replicas status taints version")
	w.keep("properties.status")
	body.Default("properties.autoRepair", true)
	f.between(body, "properties.nodeDrainTimeoutMinutes", 0, 10080)

	checkPoolPlatform(&f, body, cluster.Body)
	checkPoolSize(&f, body)
	checkPoolLabels(&f, body)
	f.oneOf(body, "properties.version.channelGroup", channels...)
	want := body.Str(versionPath)
	f.require(offered(want), versionPath, "Invalid value: %q: must be an available MAJOR.MINOR.PATCH, at least 4.20.8", want)
	if w.changed(versionPath) != "" {
		checkSkew(&f, body, cluster)
	}
	f.immutable(w, "properties.platform", "properties.autoRepair")
	return f.err()
}

// checkSkew compares with the version that the control plane runs, not the one it is heading for.
func checkSkew(f *findings, pool core.Doc, cluster *resource) {
	for _, active := range cluster.Body.Docs("properties.status.activeVersions") {
		behind := stream(active.Str("version")) - stream(pool.Str(versionPath))
		f.require(behind >= 0 && behind <= 2, versionPath, "must be at most the control plane's minor version (%s), and within two of it", active.Str("version"))
	}
}

func checkPoolPlatform(f *findings, body, cluster core.Doc) {
	const disk = platformPath + "osDisk."
	name := body.Str(platformPath + "vmSize")
	sz := sizes[lower(name)]
	f.require(sz.name == name && sz.vCPUs >= 4, platformPath+"vmSize", "Unsupported value: %q", name)

	clusterSubnet := cluster.Str(platformPath + "subnetId")
	body.Default(platformPath+"subnetId", clusterSubnet)
	f.require(strings.EqualFold(parse(body.Str(platformPath+"subnetId")).Parent, parse(clusterSubnet).Parent), platformPath+"subnetId", "must belong to the cluster's VNet")

	body.Default(platformPath+"enableEncryptionAtHost", false)
	body.Default(disk+"sizeGiB", 64)
	f.oneOf(body, disk+"diskStorageAccountType", "Premium_LRS", "StandardSSD_LRS", "Standard_LRS")
	f.oneOf(body, disk+"diskType", "Managed", "Ephemeral")
	largest := 4095
	if body.Str(disk+"diskType") == "Ephemeral" {
		largest = 2040
		f.require(body.Bool("properties.autoRepair"), "properties.autoRepair", "must be true with an Ephemeral disk")
	}
	f.between(body, disk+"sizeGiB", 64, largest)
}

func checkPoolSize(f *findings, body core.Doc) {
	const scaling = "properties.autoScaling"
	most := 200
	if body.Str(platformPath+"availabilityZone") != "" {
		most = 1<<31 - 1
	}
	if !body.Has(scaling) {
		body.Default("properties.replicas", 0)
		f.between(body, "properties.replicas", 0, most)
		return
	}
	f.require(body.Int("properties.replicas") == 0, "properties.replicas", "cannot be set together with autoScaling")
	body.Set("properties.replicas", nil)
	f.between(body, scaling+".min", 0, most)
	f.require(body.Has(scaling+".max"), scaling+".max", "Required value")
	f.between(body, scaling+".max", body.Int(scaling+".min"), most)
}

func checkPoolLabels(f *findings, body core.Doc) {
	for _, list := range []string{"properties.labels", "properties.taints"} {
		for i, entry := range body.Docs(list) {
			at, key := fmt.Sprintf("%s[%d]", list, i), entry.Str("key")
			f.require(labelKey.MatchString(key), at+".key", "Invalid value: %q", key)
			f.require(labelValue.MatchString(entry.Str("value")), at+".value", "Invalid value: %q", entry.Str("value"))
			if list == "properties.taints" {
				f.require(slices.Contains([]string{"NoSchedule", "PreferNoSchedule", "NoExecute"}, entry.Str("effect")), at+".effect", "Unsupported value: %q", entry.Str("effect"))
			} else {
				f.require(key != "node-role.kubernetes.io/master" && key != "node-role.kubernetes.io/worker", at+".key", "label %q is not allowed", key)
			}
		}
	}
}

func (s *Service) finishPool(w *write) error {
	var f findings
	pool, cluster := w.resource, w.resource.parent
	sz, zone := sizes[lower(pool.Body.Str(platformPath+"vmSize"))], pool.Body.Str(platformPath+"availabilityZone")
	f.require(cluster.Body.Has("properties.api.url"), "cluster", "the cluster was never provisioned")
	f.require(s.getAs(subnetType, pool.Body.Str(platformPath+"subnetId")) != nil, platformPath+"subnetId", "was not found")
	f.require(zone == "" || slices.Contains(sz.zones, zone), platformPath+"availabilityZone", "size %s is not available in zone %q", sz.name, zone)
	checkSkew(&f, pool.Body, cluster)
	if len(f) > 0 {
		return f.err()
	}
	machines := pool.Body.Int("properties.replicas") + pool.Body.Int("properties.autoScaling.min")
	if machines > s.controlPlanes[cluster].machines[pool] {
		if err := s.checkQuota(w, sz, machines); err != nil {
			return err
		}
	}
	s.controlPlanes[cluster].machines[pool] = machines
	pool.Body.Set("properties.status.activeVersions", []core.Doc{{"version": pool.Body.Str(versionPath)}})
	return nil
}

func (s *Service) canDeletePool(pool *resource) error {
	stays := func(other *resource) bool { return other != pool && other.state() != deleting }
	if !slices.ContainsFunc(s.all(poolType, pool.parent.ID), stays) {
		return invalid("InvalidRequestContent", "The last node pool can not be deleted from a cluster.")
	}
	return nil
}

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/resource"
	"github.com/slipway/slipway/internal/sim"
)

// byName is all that destroy needs of a spec.
func byName(s api.Spec) api.Spec {
	if classic, ok := s.Body.(*api.AROSpec); ok {
		return api.Spec{Body: &api.AROSpec{ClusterName: classic.ClusterName}}
	}
	return api.Spec{Body: &api.AROHCPSpec{ClusterName: hcpOf(s).ClusterName}}
}

// rollBackAt fails an apply at one write, and wants all that it did undone.
func (w *world) rollBackAt(path string, s api.Spec) {
	w.t.Helper()
	before := w.sim.Inventory()
	w.fault(sim.Fault{Method: http.MethodPut, Path: path, Status: http.StatusBadRequest, Code: "InvalidParameter"})
	assert.Equal(w.t, api.RolledBack, w.failure(w.start(api.WorkflowApply, applying(s))).Outcome)
	w.sim.ClearFaults()
	assert.Empty(w.t, abridge(changed(live(before), live(w.sim.Inventory()))))
}

func TestAPrivateHCPClusterInAnotherTeamsNetwork(t *testing.T) {
	w := newWorld(t)
	w.addSpoke()
	theirs := w.inNetworkGroup()
	s := w.landingZone(append(w.jumpInSpoke(), admin, "api_visibility=Private", "ingress_visibility=Private")...)
	permissions, err := w.client.Permissions(w.ctx, api.Input{Spec: s})
	require.NoError(t, err)
	assert.NotContains(t, permissions.Of("up").Role.Actions, resource.VirtualNetworkType+"/write")
	assert.NotContains(t, permissions.Of("up").Role.Actions, resource.SubnetType+"/write")
	builder := w.principalFor(s, "up")
	w.signInAs(builder)

	w.onlyGrantsInNetworkGroup(func() { w.up(s) })
	assert.Equal(t, "10.40.0.0/20", field(w.object(resource.HCPClusterType), "properties.network.machineCidr"))
	assert.Equal(t, map[string]int{"spoke": 10, "workers": 3, "workers-nsg": 5, "egress": 3}, w.grantsInNetworkGroup())
	platform, err := api.Call[api.Platform](w.ctx, w.client, api.WorkflowPlatform, api.Input{Spec: s})
	require.NoError(t, err)
	assert.Equal(t, "10.40.0.0/24", platform.Network.WorkerSubnetPrefix)
	assert.Zero(t, platform.Network.Reserved)
	assert.Contains(t, w.refusedPlan(api.WorkflowApply, w.landingZone("cluster_name=second")),
		"workers is in use by the cluster")

	// The team widens its network, and attaches a NAT gateway for a while.
	w.putTheirs("virtualNetworks/spoke", `"addressSpace":{"addressPrefixes":["10.40.0.0/16"]}`)
	assert.Empty(t, w.plan(s).Changes)
	w.putTheirs("virtualNetworks/spoke", `"addressSpace":{"addressPrefixes":["10.40.0.0/20"]}`)
	w.putWorkerSubnet(w.attach("natGateway", "natGateways/nat"))
	w.apply(s)
	assert.Equal(t, 3, w.grantsInNetworkGroup()["nat"])
	w.putWorkerSubnet()
	w.apply(s)
	assert.Zero(t, w.grantsInNetworkGroup()["nat"])

	w.signInAs(w.sim.Owner())
	assert.Contains(t, w.refusal(api.WorkflowDestroy, destroying(byName(s))).Error(), "does not own this app")
	w.signInAs(builder)
	w.onlyGrantsInNetworkGroup(func() { assert.Empty(t, w.destroy(byName(s)).Retained) })
	assert.Empty(t, abridge(changed(theirs, w.inNetworkGroup())))
}

func TestGrantsInAnotherTeamsNetworkAreFoundWithNoClusterAndNoProfile(t *testing.T) {
	for path, profile := range map[string]func(*world, ...string) api.Spec{
		"/hcpOpenShiftClusters/": (*world).landingZone, "/openShiftClusters/": (*world).classicInSpoke,
	} {
		t.Run(strings.Trim(path, "/"), func(t *testing.T) {
			w := newWorld(t)
			w.addSpoke()
			before, s := w.sim.Inventory(), profile(w)
			w.sim.HideFromIndex()
			w.onlyGrantsInNetworkGroup(func() { w.rollBackAt(path, s) })

			w.fault(sim.Fault{Method: http.MethodPut, Path: path, Status: http.StatusBadRequest, Code: "Invalid"})
			writes := w.writesDuring(func() { assert.Equal(t, api.Kept, w.applyAndKeep(s).Outcome) })
			first := func(part string) int {
				return slices.IndexFunc(writes, func(write string) bool { return strings.Contains(write, part) })
			}
			require.NotEqual(t, -1, first("/userAssignedIdentities/"))
			assert.Less(t, first("/userAssignedIdentities/"), first("/network-rg/"), "the record comes first")
			require.NotEmpty(t, w.grantsInNetworkGroup())

			w.sim.ClearFaults()
			w.fault(sim.Fault{
				Method: http.MethodGet, Path: "/routeTables/egress/.*roleAssignments", Status: http.StatusForbidden,
				Code: "AuthorizationFailed",
			})
			assert.NotEmpty(t, w.refusal(api.WorkflowDestroy, destroying(byName(s))).Findings)
			w.sim.ClearFaults()
			assert.Empty(t, w.destroy(byName(s)).Retained)
			assert.Empty(t, abridge(changed(before, w.sim.Inventory())))
		})
	}
}

func TestTheClassicServicesGrantStaysWhileAnotherClusterUsesTheNetwork(t *testing.T) {
	w := newWorld(t)
	w.addSpoke()
	before := w.sim.Inventory()
	first, second := w.classicInSpoke(), w.classicInSpoke("cluster_name=second")
	each := func(count int) map[string]int {
		return map[string]int{"spoke": count, "egress": count, "nat": count, "workers-nsg": count, "spoke-nsg": count}
	}
	w.onlyGrantsInNetworkGroup(func() {
		assert.Empty(t, w.apply(first).Warnings)
		assert.Equal(t, each(2), w.grantsInNetworkGroup())
		w.apply(second)
		assert.Equal(t, each(3), w.grantsInNetworkGroup())

		retained := w.destroy(byName(first)).Retained
		require.Len(t, retained, 5, "only the service's grants")
		assert.Contains(t, retained[0].Reason, "another of Slipway's clusters also uses")
		assert.Equal(t, each(2), w.grantsInNetworkGroup())
		w.mustSignIn()
		assert.Empty(t, w.plan(second).Changes)

		assert.Empty(t, w.destroy(byName(second)).Retained, "the last user removes them")
	})
	assert.Empty(t, abridge(changed(before, w.sim.Inventory())))
}

func TestTheClassicServicesGrantStaysWithItsRecordUntilNoUserIsSeen(t *testing.T) {
	w := newWorld(t)
	w.addSpoke()
	before := w.sim.Inventory()
	ours, other := w.classicInSpoke(), w.classicInSpoke("cluster_name=other")
	w.apply(ours)
	w.apply(other)
	w.succeed(api.WorkflowRelease, api.Input{Spec: other})
	assert.Contains(t, fmt.Sprint(w.destroy(byName(ours)).Retained), "/openShiftClusters/other also uses egress")
	w.mustSignIn()

	// With rights on two groups only, a list of the subscription's clusters shows none.
	w.actAs(sim.Principal{GraphRoles: []string{"Application.ReadWrite.All"}, Grants: []sim.Grant{
		{Role: "Owner", Scope: string(resource.GroupID(w.subscription(), "aro-classic-rg"))},
		{Role: "Owner", Scope: w.networkGroup()},
	}})
	assert.Contains(t, fmt.Sprint(w.destroy(byName(ours)).Retained), "cannot see whether another cluster uses")
	w.mustSignIn()

	w.signInAs(w.sim.Owner())
	w.succeed(api.WorkflowAdopt, api.Input{Spec: other})
	w.destroy(byName(other))
	assert.Empty(t, w.destroy(byName(ours)).Retained)
	assert.Empty(t, abridge(changed(before, w.sim.Inventory())))
}

func TestPreflightNamesWhatTheNetworkTeamMustProvide(t *testing.T) {
	w := newWorld(t)
	refusal := func(s api.Spec) string { return fmt.Sprint(w.refusal(api.WorkflowApply, applying(s)).Findings) }
	assert.Contains(t, refusal(w.landingZone()), "virtualNetworks/spoke does not exist")
	w.addSpoke()
	assert.Contains(t, refusal(w.landingZone("location=eastus2")), "the network spoke is in uksouth")
	assert.Contains(t, refusal(w.classicInSpoke("preconfigured_network_security_group_enabled=false")),
		"Ask the network team to detach it from "+w.spokeSubnet("main"))
	assert.Contains(t, refusal(w.classic("route_table_id="+w.theirs("routeTables/typo"))), "typo does not exist")
	assert.Contains(t, refusal(w.classic("location=eastus2", "route_table_id="+w.theirs("routeTables/egress"))),
		"a route table in eastus2")
	w.callAsOthers(http.MethodPut,
		w.networkGroup()+"/providers/Microsoft.Authorization/locks/keep?api-version=2016-09-01",
		`{"properties":{"level":"CanNotDelete"}}`)
	warnings := w.plan(w.classicInSpoke()).Warnings
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0].Message, "this lock would keep a rollback from removing")

	group := string(resource.GroupID(w.subscription(), "my-landing-zone-rg"))
	w.callAsOthers(http.MethodPut, group+"?api-version=2021-04-01", `{"location":"uksouth"}`)
	w.actAs(sim.Principal{Grants: []sim.Grant{{Role: "Owner", Scope: group}}})
	assert.Contains(t, refusal(w.landingZone()), "Ask the network team to grant it "+resource.VirtualNetworkType+"/read")

	graph := []string{"Application.ReadWrite.All"}
	w.actAs(sim.Principal{GraphRoles: graph, Grants: []sim.Grant{{Role: "Owner", Scope: group}, {Role: "Reader"}}})
	asked := map[string]string{}
	for _, finding := range w.refusal(api.WorkflowApply, applying(w.landingZone())).Findings {
		asked[resource.ID(finding.Subject).Name()] = strings.TrimSuffix(
			strings.TrimPrefix(finding.Cure, "Ask the network team to grant it "),
			" there, or a custom role with those actions.")
	}
	const join, grant = "Network Contributor", "Role Based Access Control Administrator"
	assert.Equal(t, map[string]string{
		"spoke": grant, "egress": grant, "workers": join, "integration": join, "workers-nsg": grant + " and " + join,
	}, asked)

	// What it asks for is enough: the caller needs no right to join in its own group alone.
	w.actAs(sim.Principal{GraphRoles: graph, Grants: []sim.Grant{
		{Role: "Owner", Scope: group}, {Role: "Reader"}, {Role: grant, Scope: w.networkGroup()},
		{Role: join, Scope: w.spokeSubnet("workers")}, {Role: join, Scope: w.spokeSubnet("integration")},
		{Role: join, Scope: w.theirs("networkSecurityGroups/workers-nsg")},
	}})
	w.apply(w.landingZone())
}

func TestAClassicClusterRoutesItsOwnNetworkThroughAHub(t *testing.T) {
	w := newWorld(t)
	w.addRouteTable()
	theirs, table := w.inNetworkGroup(), w.theirs("routeTables/egress")
	routed := func(vars ...string) api.Spec {
		return w.classic(append(vars, preconfiguredNSG, "outbound_type=UserDefinedRouting", "api_visibility=Private",
			"ingress_visibility=Private")...)
	}
	servers := func() []string {
		return bodyOf[struct {
			Properties struct{ DHCPOptions struct{ DNSServers []string } }
		}](t, w.object(resource.VirtualNetworkType)).Properties.DHCPOptions.DNSServers
	}
	s := routed("route_table_id="+table, `dns_servers=["10.1.0.5", "10.1.0.4"]`)
	w.signInAs(w.principalFor(s, "apply"))
	w.onlyGrantsInNetworkGroup(func() { assert.Empty(t, w.apply(s).Warnings) })
	assert.Equal(t, []string{"10.1.0.5", "10.1.0.4"}, servers())
	require.Len(t, w.objects(resource.SubnetType), 2)
	for _, subnet := range w.objects(resource.SubnetType) {
		assert.Equal(t, strings.ToLower(table), field(subnet, "properties.routeTable.id"))
		assert.Equal(t, "aro-classic-nsg", resource.ID(field(subnet, "properties.networkSecurityGroup.id")).Name())
	}
	assert.Equal(t, map[string]int{"egress": 2}, w.grantsInNetworkGroup())
	assert.Empty(t, w.plan(s).Changes)
	assert.Empty(t, w.plan(routed()).Changes, "omitted keys leave the routes, the servers and the grants")

	w.putTheirs("routeTables/next", "")
	moved := routed("route_table_id="+w.theirs("routeTables/next"), "dns_servers=[]")
	w.rollBackAt("/routeTables/next/.*roleAssignments/", moved)
	w.apply(moved)
	assert.Empty(t, servers())
	assert.Equal(t, map[string]int{"next": 2}, w.grantsInNetworkGroup())
	w.mustSignIn()

	subnets := w.object(resource.VirtualNetworkType).ID + "/subnets/aro-classic-"
	assert.Contains(t, w.refusedPlan(api.WorkflowApply, routed(
		fmt.Sprintf(`main_profile={ subnet_id = "%smain" }`, subnets),
		fmt.Sprintf(`worker_profile={ subnet_id = "%sworker" }`, subnets))), "is this cluster's own")

	assert.Empty(t, w.destroy(byName(s)).Retained)
	w.callAsOthers(http.MethodDelete, w.theirs("routeTables/next")+networkVersion, "")
	assert.Empty(t, abridge(changed(theirs, w.inNetworkGroup())))
}

func TestAnHCPClustersOwnNetworkTakesARouteTableAndKeepsItsSubnetsAsTheyAre(t *testing.T) {
	w := newWorld(t)
	w.addRouteTable()
	s := w.public("route_table_id="+w.theirs("routeTables/egress"), `dns_servers=["10.1.0.4"]`)
	w.apply(s)
	assert.Equal(t, map[string]int{"egress": 3}, w.grantsInNetworkGroup())
	assert.Contains(t, textOf(w.object(resource.VirtualNetworkType)), `"dnsservers":["10.1.0.4"]`)
	require.Len(t, w.objects(resource.SubnetType), 2)
	for _, subnet := range w.objects(resource.SubnetType) {
		assert.NotEmpty(t, field(subnet, "properties.networkSecurityGroup.id"), subnet.ID)
		assert.Equal(t, strings.HasSuffix(subnet.ID, "-worker"), field(subnet, "properties.routeTable.id") != "")
	}

	// Earlier releases made the integration subnet with no NSG.
	w.callAsOthers(http.MethodPut,
		w.object(resource.VirtualNetworkType).ID+"/subnets/my-cluster-integration"+networkVersion,
		`{"properties":{"addressPrefix":"10.0.1.0/24","delegations":[{"name":"aro-hcp-delegation",
			"properties":{"serviceName":"`+resource.HCPClusterType+`"}}]}}`)
	assert.Empty(t, w.plan(s).Changes)

	// Adopt marks the grants again, and destroy finds them.
	w.succeed(api.WorkflowRelease, api.Input{Spec: s})
	w.succeed(api.WorkflowAdopt, api.Input{Spec: s})
	w.destroy(byName(s))
	assert.Empty(t, w.grantsInNetworkGroup())
}

func TestARouteTableThatARollbackCannotDetachKeepsItsGrants(t *testing.T) {
	t.Parallel()
	for subnet, kind := range map[string]struct {
		profile func(*world, ...string) api.Spec
		grants  int
	}{"aro-classic-main": {(*world).classic, 2}, "my-cluster-worker": {(*world).public, 3}} {
		t.Run(subnet, func(t *testing.T) {
			w := newWorld(t)
			w.addRouteTable()
			w.apply(kind.profile(w))
			s, step := kind.profile(w, "route_table_id="+w.theirs("routeTables/egress")), "azure.Subnet/"+subnet
			// The write takes effect. The step then fails on a read, and so does its undo.
			w.injector.plan(&stepFault{Step: step, Writes: []string{http.MethodPut}, after: func() {
				w.fault(sim.Fault{Method: http.MethodGet, Path: "/subnets/", Status: http.StatusBadRequest})
			}})
			assert.Equal(t, api.Incomplete, w.failure(w.start(api.WorkflowApply, applying(s))).Outcome)
			w.sim.ClearFaults()
			assert.Equal(t, map[string]int{"egress": kind.grants}, w.grantsInNetworkGroup())
			assert.Empty(t, w.destroy(s).Retained)
			assert.Empty(t, w.grantsInNetworkGroup())
		})
	}
}

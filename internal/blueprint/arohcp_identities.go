package blueprint

import (
	"github.com/slipway/slipway/internal/resource"
	"github.com/slipway/slipway/internal/saga"
)

// Identities that other parts refer to by name.
const (
	ESOIdentity        = "eso"
	ClusterAPIIdentity = "cluster-api-azure"
	serviceIdentity    = "service"
	// dataPlane starts the name of a data-plane operator's identity.
	dataPlane = "dp-"
)

var (
	controlPlaneOperators = []string{
		ClusterAPIIdentity, "control-plane", "cloud-controller-manager", "ingress", "disk-csi-driver",
		"file-csi-driver", "image-registry", "cloud-network-config", "kms",
	}
	dataPlaneOperators = []string{"disk-csi-driver", "file-csi-driver", "image-registry"}
)

// Built-in roles. Those of Azure Red Hat OpenShift are named without that prefix.
const (
	reader                 resource.Role = "acdd72a7-3385-48ef-bd42-f606fba81ae7"
	keyVaultCryptoUser     resource.Role = "12338af0-0e69-4776-bea7-57ae8d297424"
	keyVaultSecretsUser    resource.Role = "4633458b-17de-408a-b874-0445c86b69e6"
	serviceManagedIdentity resource.Role = "c0ff367d-66d8-445e-917c-583feb0ef0d4"
	federatedCredential    resource.Role = "ef318e2a-8334-4a05-9e4a-295a196c6a6e"
	clusterAPIProvider     resource.Role = "88366f10-ed47-4cc0-9fab-c8a06148393e"
	controlPlaneOperator   resource.Role = "fc0c873f-45e9-4d0d-a7d1-585aab30c6ed"
	cloudControllerManager resource.Role = "a1f96423-95ce-4224-ab27-4e3dc72facd4"
	ingressOperator        resource.Role = "0336e1d3-7a87-462b-b6db-342b63f7802c"
	fileStorageOperator    resource.Role = "0d7aedc0-15fd-4a67-a412-efad370c947e"
	imageRegistryOperator  resource.Role = "8b32b316-c2f5-4ddf-b05b-83dacd2d08b5"
	networkOperator        resource.Role = "be7a6435-15ae-4171-8f30-4a343eff9e8f"
)

// Identity is the ID of one of the cluster's managed identities.
func (b AROHCP) Identity(name string) resource.ID {
	return b.Group().Resource(resource.IdentityType, b.Spec.ClusterName+"-"+name)
}

func (b AROHCP) identities() []saga.Resource {
	var resources []saga.Resource
	identity := func(name string) resource.ID {
		resources = append(resources, resource.Identity{Tracked: b.tracked(b.Identity(name))})
		return b.Identity(name)
	}
	grant := func(name string, role resource.Role, scopes ...resource.ID) {
		for _, scope := range scopes {
			resources = append(resources, resource.RoleAssignment{Scope: scope, Role: role, Identity: b.Identity(name), PrincipalType: "ServicePrincipal"})
		}
	}
	identity(serviceIdentity)
	identity(ESOIdentity)
	for _, operator := range controlPlaneOperators {
		grant(serviceIdentity, reader, identity(operator))
	}
	for _, operator := range dataPlaneOperators {
		grant(serviceIdentity, federatedCredential, identity(dataPlane+operator))
	}

	network, subnet, nsg := b.Network(), b.Subnet(), b.SecurityGroup()
	grant(serviceIdentity, serviceManagedIdentity, network, nsg)
	grant(ClusterAPIIdentity, clusterAPIProvider, network)
	grant("control-plane", controlPlaneOperator, network, nsg)
	grant("cloud-controller-manager", cloudControllerManager, network, nsg)
	grant("ingress", ingressOperator, network)
	grant("file-csi-driver", fileStorageOperator, network, nsg)
	grant(dataPlane+"file-csi-driver", fileStorageOperator, subnet, nsg)
	grant("image-registry", imageRegistryOperator, network)
	grant("cloud-network-config", networkOperator, subnet, network)
	grant("kms", keyVaultCryptoUser, b.Vault())
	grant(ESOIdentity, keyVaultSecretsUser, b.Vault())
	return resources
}

func (b AROHCP) federation() []saga.Resource {
	trust := func(identity, name, serviceAccount string) saga.Resource {
		return resource.FederatedCredential{
			Nested:  resource.Nested{ID: b.Identity(identity).Child("federatedIdentityCredentials", name)},
			Cluster: b.Cluster(), Subject: "system:serviceaccount:" + serviceAccount, Audiences: []string{"api://AzureADTokenExchange"},
		}
	}
	return []saga.Resource{
		trust(ESOIdentity, "eso-external-secrets", "external-secrets-operator:external-secrets-sa"),
		trust(ClusterAPIIdentity, "capi-bgp-cloud-connector", "openshift-bgp-cloud-connector:openshift-bgp-cloud-connector-controller-manager"),
	}
}

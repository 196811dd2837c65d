package api

// WorkflowKubeadmin only reads, and runs under any ID.
const WorkflowKubeadmin = "Kubeadmin" // KubeadminInput -> Kubeadmin

// KubeadminInput is the input of WorkflowKubeadmin. Its spec needs only the keys that name the cluster.
type KubeadminInput struct {
	Input
	// PublicKey is the age key to seal the password to.
	PublicKey string `json:"public_key"`
}

// Kubeadmin is the built-in administrator of a classic cluster's console.
type Kubeadmin struct {
	ConsoleURL string `json:"console_url"`
	Username   string `json:"username"`
	Password   Sealed `json:"password"`
}

package e2e

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	"golang.org/x/crypto/ssh"

	"github.com/slipway/slipway/api"
	"github.com/slipway/slipway/internal/jump"
	"github.com/slipway/slipway/internal/sim/core"
)

// management stands in for a management server after its first boot. Its disk is
// a folder, which its own sudo and getent keep the worker's commands in.
type management struct {
	*world
	dir, hostKey string
	// hangUps is how many more writes lose their connection halfway through the input.
	hangUps atomic.Int32
}

var cloudsCopies = []string{
	"cloud-user/clouds.yaml", "root/.config/openstack/clouds.yaml", "slurm/.config/openstack/clouds.yaml",
}

const (
	workerLogin      = "cloud-user/.ssh/authorized_keys"
	playbookLog      = "root/ansible-pull.log"
	finishedPlaybook = "mgmt : ok=9 changed=1 unreachable=0 failed=0\n"
)

func (w *world) bootManagement() *management { return w.managementFrom(w.userData()) }

func (w *world) managementFrom(userData []byte) *management {
	var config struct {
		HostKeys   map[string]string                `yaml:"ssh_keys"`
		Authorized []string                         `yaml:"ssh_authorized_keys"`
		Files      []struct{ Path, Content string } `yaml:"write_files"`
	}
	require.NoError(w.t, yaml.Unmarshal(userData, &config))
	m := &management{world: w, dir: w.t.TempDir(), hostKey: config.HostKeys["ed25519_private"]}
	for _, file := range config.Files {
		m.put(file.Path, file.Content, 0o600)
	}
	for _, name := range cloudsCopies {
		m.put(name, "# An administrator's note.\n"+m.read(clusterCloudsYAML), 0o640)
	}
	m.put(workerLogin, m.read("root/citc_authorized_keys")+config.Authorized[0]+"\n", 0o600)
	m.put(playbookLog, finishedPlaybook, 0o600)
	m.put("bin/getent", fmt.Sprintf("#!/bin/sh\necho \"$2:x:1:1::%s/$2:/bin/sh\"\n", m.dir), 0o755)
	m.put("bin/sudo", fmt.Sprintf(`#!/bin/sh
shift
case "$*" in
tail*) exec tail "$2" "$3" "%[1]s$4" ;;
*mktemp*" slurm "*) [ ! -e "%[1]s/full" ] || { echo 'No space left' >&2; exit 1; } ;;
esac
exec "$@"
`, m.dir), 0o755)
	return m
}

func (m *management) put(name, content string, mode os.FileMode) string {
	path := filepath.Join(m.dir, name)
	require.NoError(m.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(m.t, os.WriteFile(path, []byte(content), mode))
	return path
}

func (m *management) read(name string) string {
	content, err := os.ReadFile(filepath.Join(m.dir, name))
	assert.NoError(m.t, err)
	return string(content)
}

func (m *management) path() string { return filepath.Join(m.dir, "bin") + ":/usr/bin:/bin" }

// consumers hold the credential as its ID and its secret, with a space between.
func (m *management) consumers(refused func(string) bool) consumers {
	c := consumers{refused: refused, holders: map[string]func() string{}}
	for _, name := range cloudsCopies {
		c.holders[name] = func() string {
			content, err := os.ReadFile(filepath.Join(m.dir, name))
			var file struct{ Clouds map[string]clusterCloud }
			assert.NoError(m.t, errors.Join(err, yaml.Unmarshal(content, &file)), name)
			return file.Clouds["openstack"].Auth.ID + " " + file.Clouds["openstack"].Auth.Secret
		}
	}
	return c
}

func (w *world) keystoneRefuses(credential string) bool {
	// Or the cluster is destroyed.
	return keystoneRefuses(w.sim.Client(), keystoneURL, credential) && len(w.objects("openstack/servers")) > 0
}

func keystoneRefuses(client *http.Client, url, credential string) bool {
	id, secret, _ := strings.Cut(credential, " ")
	body := fmt.Sprintf(`{"auth":{"identity":{"methods":["application_credential"],`+
		`"application_credential":{"id":%q,"secret":%q}}}}`, id, secret)
	return ask(client, http.MethodPost, url+"/auth/tokens?nocatalog", body, http.Header{
		"Content-Type": {"application/json"},
	}).Has("error")
}

// serve starts an SSH server on loopback, and returns its address.
func (m *management) serve() string {
	host, err := ssh.ParsePrivateKey([]byte(m.hostKey))
	require.NoError(m.t, err)
	config := &ssh.ServerConfig{PublicKeyCallback: func(
		login ssh.ConnMetadata, key ssh.PublicKey,
	) (*ssh.Permissions, error) {
		if login.User() != "cloud-user" || !strings.Contains(m.read(workerLogin), jump.AuthorizedKey(key)) {
			return nil, errors.New("not authorized")
		}
		return nil, nil
	}}
	config.AddHostKey(host)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(m.t, err)
	m.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go m.session(conn, config)
		}
	}()
	return listener.Addr().String()
}

func (m *management) session(conn net.Conn, config *ssh.ServerConfig) {
	defer func() { _ = conn.Close() }()
	_, channels, global, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(global)
	for offered := range channels {
		channel, requests, err := offered.Accept()
		if err != nil {
			return
		}
		var order struct{ Command string }
		if request := <-requests; request == nil ||
			errors.Join(ssh.Unmarshal(request.Payload, &order), request.Reply(true, nil)) != nil {
			return
		}
		command := exec.Command("/bin/sh", "-c", order.Command)
		command.Env, command.Stdin, command.Stdout, command.Stderr =
			[]string{"PATH=" + m.path()}, channel, channel, channel.Stderr()
		hangUp := strings.Contains(order.Command, "mktemp") && m.hangUps.Add(-1) >= 0
		if hangUp {
			command.Stdin = io.LimitReader(channel, 60)
		}
		if _ = command.Run(); hangUp { // the status says how it went
			return
		}
		_, _ = channel.SendRequest("exit-status", false,
			ssh.Marshal(struct{ Status uint32 }{uint32(command.ProcessState.ExitCode())}))
		_ = channel.Close()
	}
}

// routeSSH puts a proxy before the simulator's, which leads the floating IP's port 22 to a server on loopback.
func (w *world) routeSSH(address string) {
	w.routeSSHAt(core.Doc(w.object("openstack/floatingips").Body).Str("floating_ip_address"), address)
}

func (w *world) routeSSHAt(floatingIP, address string) {
	public := floatingIP + ":22"
	simulator := strings.TrimPrefix(w.env["SLIPWAY_SIM_URL"], "http://")
	proxy := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		near, _, err := http.NewResponseController(reply).Hijack()
		if err != nil {
			return
		}
		defer func() { _ = near.Close() }()
		far, err := net.Dial("tcp", map[bool]string{true: address, false: simulator}[request.Host == public])
		if err != nil {
			return
		}
		if request.Host == public {
			_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		} else {
			_ = request.Write(far)
		}
		go func() { _, _ = io.Copy(far, near); _ = far.Close() }()
		_, _ = io.Copy(near, far)
	}))
	w.t.Cleanup(proxy.Close)
	w.env["HTTPS_PROXY"] = proxy.URL
	w.startWorker()
}

// rotatesOverSSH fails a scheduled rotation at the last copy, and then lets two succeed.
func (m *management) rotatesOverSSH(s api.Spec, c consumers) {
	t := m.t
	m.keepSigningIn(c)
	first := m.agreed(c)
	full := m.put("full", "", 0o600)
	failure := m.trigger(s, api.RotationSchedule)().Failure
	require.NotNil(t, failure)
	assert.ErrorContains(t, failure, "No space left")
	assert.Equal(t, api.RolledBack, failure.Outcome)
	assert.Equal(t, first, m.agreed(c))

	require.NoError(t, os.Remove(full))
	for range 2 {
		old := m.agreed(c)
		require.Nil(t, m.trigger(s, api.RotationSchedule)().Failure)
		assert.True(t, c.refused(old) && !c.refused(m.agreed(c)))
	}
	for _, name := range cloudsCopies {
		path := filepath.Join(m.dir, name)
		content, errRead := os.ReadFile(path)
		info, errStat := os.Stat(path)
		beside, errGlob := filepath.Glob(path + ".*")
		require.NoError(t, errors.Join(errRead, errStat, errGlob))
		assert.Contains(t, string(content), "An administrator's note.")
		assert.Equal(t, os.FileMode(0o640), info.Mode())
		assert.Empty(t, beside)
	}
	result := m.apply(s)
	assert.Empty(t, result.Changes)
	assert.Contains(t, m.agreed(c), m.citcOutputs(result).ApplicationCredentialID+" ")
	assert.Equal(t, []string{"node image"}, m.diagnose(s), "no Packer has run")
}

func halfYearly(s *api.OpenStackSpec) {
	s.Rotation = &api.Rotation{Cadence: api.Cadence{Every: "180d"}, Overlap: "1s"}
}

func TestOpenStackRotationReachesEveryCopyOrNone(t *testing.T) {
	w := newWorld(t)
	s := w.citc(halfYearly)
	w.apply(s)
	m, impostor := w.bootManagement(), w.bootManagement()
	var err error
	impostor.hostKey, _, err = jump.NewKey()
	require.NoError(t, err)
	w.routeSSH(impostor.serve())
	failure := w.failure(w.start(api.WorkflowRotateCredentials, rotating(s, 0)))
	assert.ErrorContains(t, failure, "host key is not the pinned one")
	assert.Equal(t, api.Untouched, failure.Outcome)

	w.routeSSH(m.serve())
	m.hangUps.Store(2)
	m.rotatesOverSSH(s, m.consumers(w.keystoneRefuses))
	assert.Len(t, w.objects("openstack/application_credentials"), 1)
	w.destroy(s)
	assert.Empty(t, w.sim.Inventory())
}

func TestOpenStackRotationMendsACredentialThatIsGone(t *testing.T) {
	w := newWorld(t)
	s := w.citc()
	w.apply(s)
	m := w.bootManagement()
	w.routeSSH(m.serve())
	credential := w.object("openstack/application_credentials")
	user := bodyOf[struct {
		ID string `json:"user_id"`
	}](t, w.object("openstack/keypairs")).ID
	w.colleague().must(http.MethodDelete, keystoneURL+"/users/"+user+"/application_credentials/"+credential.ID, "")
	assert.Contains(t, w.openStackRefusal(api.WorkflowApply, s), "slipway rotate")

	w.succeed(api.WorkflowRotateCredentials, rotating(s, 0))
	c := m.consumers(w.keystoneRefuses)
	assert.False(t, c.refused(w.agreed(c)))
	assert.Empty(t, w.plan(s).Changes)
}

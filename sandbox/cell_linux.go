//go:build amd64 || arm64

package sandbox

import (
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Cell confines one command. Opening it early lets it start while the rules are worked out.
type Cell struct {
	line    *os.File
	started chan error
}

// Open starts a Cell for a command with these streams. Close it afterwards. The program must have called Main.
func Open(streams Streams) *Cell {
	c := &Cell{started: make(chan error, 1)}
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		c.started <- err
		return c
	}
	c.line = os.NewFile(uintptr(ends[0]), "line")
	go func() {
		theirs := os.NewFile(uintptr(ends[1]), "line")
		warden, err := os.StartProcess("/proc/self/exe", []string{os.Args[0], wardenWord}, &os.ProcAttr{Env: []string{}, Files: append(streams[:], theirs), Sys: &syscall.SysProcAttr{
			Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWIPC,
			UidMappings: identities(os.Getuid(), "/proc/self/uid_map"),
			GidMappings: identities(os.Getgid(), "/proc/self/gid_map"),
			AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP, unix.CAP_SYS_PTRACE},
			Setsid:      true,
		}})
		if _ = theirs.Close(); err != nil {
			c.started <- fmt.Errorf("user namespaces are not allowed here: %w", errors.Unwrap(err))
			return
		}
		c.started <- nil
		_, _ = warden.Wait()
	}()
	return c
}

// Close ends the cell, and all that is in it.
func (c *Cell) Close() { _ = c.line.Close() }

// Run runs a command in the project's folder, passes this process's signals on to it, and returns its exit status.
func (c *Cell) Run(r *Rules, command Command) (status int, err error) {
	o := &order{Paths: r.paths, Unguarded: r.paths.unguarded(), Links: r.links, Args: command.Args, Temp: "/tmp"}
	if len(o.Args) > 0 {
		if o.Program = r.locate(o.Args[0]); o.Program == "" {
			return 0, fmt.Errorf("%w: there is no program %s", ErrNotStarted, o.Args[0])
		}
	}
	tidy := r.paths.makeFolders()
	defer tidy()
	if o.Mounts, err = r.paths.mounts(); err != nil {
		return 0, err
	}
	if err := <-c.started; err != nil {
		return 0, fmt.Errorf("%w: %w", ErrUnenforceable, err)
	}
	// What Landlock allows in a folder holds for all below it, so nothing else may be in the temporary one.
	if within(o.Temp, r.paths.Project) || slices.ContainsFunc(o.Mounts, func(m mount) bool { return within(o.Temp, m.Path) }) ||
		slices.ContainsFunc(o.Links, func(l link) bool { return within(o.Temp, l.Path) }) {
		o.Temp = "/.tmp"
	}
	o.Env = environment(r, o.Temp, command.Env)
	defer c.forwardSignals(o)()
	if listener, err := c.takeListener(); err == nil { // otherwise the warden says why
		server := newProxy(r, command.Refused)
		defer func() { _ = server.Close() }()
		go func() { _ = server.Serve(listener) }()
	}
	var result outcome
	switch err := gob.NewDecoder(c.line).Decode(&result); {
	case err != nil:
		return 0, fmt.Errorf("the sandbox ended before its command: %w", err)
	case result.Unenforceable != "":
		return 0, fmt.Errorf("%w: %s", ErrUnenforceable, result.Unenforceable)
	case result.NotStarted != "":
		return 0, fmt.Errorf("%w: %s", ErrNotStarted, result.NotStarted)
	}
	return result.Status, nil
}

// forwardSignals sends the order, and after it each signal that arrives until stop is called.
func (c *Cell) forwardSignals(o *order) (stop func()) {
	signals := make(chan os.Signal, 16)
	for _, s := range []os.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGQUIT, unix.SIGUSR1, unix.SIGUSR2, unix.SIGWINCH, unix.SIGTSTP, unix.SIGCONT} {
		if !signal.Ignored(s) { // as under nohup
			signal.Notify(signals, s)
		}
	}
	go func() {
		out := gob.NewEncoder(c.line)
		_ = out.Encode(o) // if the warden has gone, reading tells why
		for s := range signals {
			if s != unix.SIGTSTP {
				_ = out.Encode(s)
			} else if out.Encode(unix.SIGSTOP) == nil {
				_ = unix.Kill(os.Getpid(), unix.SIGSTOP)
			}
		}
	}()
	return func() {
		signal.Stop(signals)
		close(signals)
	}
}

// takeListener receives the proxy's socket, which comes with a space before anything else.
func (c *Cell) takeListener() (net.Listener, error) {
	first, attached := make([]byte, 1), make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := unix.Recvmsg(int(c.line.Fd()), first, attached, unix.MSG_CMSG_CLOEXEC)
	messages, _ := unix.ParseSocketControlMessage(attached[:n])
	if err != nil || len(messages) == 0 {
		return nil, cmp.Or(err, os.ErrNotExist)
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	socket := os.NewFile(uintptr(fds[0]), "proxy")
	defer func() { _ = socket.Close() }()
	return net.FileListener(socket)
}

func environment(r *Rules, temp string, more []string) []string {
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return !slices.Contains(strings.Fields("PATH HOME USER LOGNAME LANG LANGUAGE LC_ALL LC_CTYPE TERM COLORTERM NO_COLOR TZ"), name)
	})
	env = append(env, "SKILL_DIR="+r.skill, "PWD="+r.paths.Project, "TMPDIR="+temp, "XDG_CACHE_HOME="+temp)
	for _, name := range []string{"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"} {
		env = append(env, fmt.Sprint(name, "=http://127.0.0.1:", proxyPort))
	}
	if len(r.hosts) > 0 { // some versions of Node.js warn of it
		env = append(env, "NODE_USE_ENV_PROXY=1")
	}
	for _, pair := range more {
		name, _, _ := strings.Cut(pair, "=")
		env = append(slices.DeleteFunc(env, func(old string) bool { return strings.HasPrefix(old, name+"=") }), pair)
	}
	return env
}

// identities returns the users or groups that exist in the cell: one's own, and for root, who may use any one's files, all.
func identities(own int, file string) []syscall.SysProcIDMap {
	const mayMap = 1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID
	var has [2]unix.CapUserData
	_ = unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &has[0])
	if os.Getuid() != 0 || has[0].Effective&mayMap != mayMap {
		return []syscall.SysProcIDMap{{ContainerID: own, HostID: own, Size: 1}}
	}
	var all []syscall.SysProcIDMap
	ranges, _ := os.ReadFile(file)
	for line := range strings.Lines(string(ranges)) {
		var first, outside, size int
		_, _ = fmt.Sscan(line, &first, &outside, &size)
		all = append(all, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
	}
	return all
}

// Probe makes a cell with nothing in it, and says what enforces it or why nothing can.
func Probe() (string, error) {
	c := Open(Streams{os.Stdin, os.Stdout, os.Stderr})
	defer c.Close()
	_, err := c.Run(&Rules{paths: pathRules{Project: "/"}}, Command{})
	return fmt.Sprintf("files, network and processes can be confined (namespaces, seccomp, and Landlock version %d)", landlockVersion()), err
}

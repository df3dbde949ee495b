//go:build amd64 || arm64

package sandbox

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// The warden is this program again, as the first process of new namespaces. It builds the
// cell, starts the command in it, and is its broker. When it ends, the kernel ends all that is in there.

const (
	wardenWord = "__confine"
	lineFD     = 3 // to the process outside
	proxyPort  = 3128
)

// order is what the warden is told, in gob since paths need not be UTF-8. Signals for the command follow it.
type order struct {
	Paths     pathRules
	Mounts    []mount
	Unguarded []string
	Links     []link
	Temp      string
	Program   string
	Args, Env []string
}

// isScratch reports whether a path is in one of the folders that are the command's alone.
func (o *order) isScratch(path string) bool {
	return within(o.Temp, path) || within(sharedMemory, path)
}

// outcome is what it answers at the end.
type outcome struct {
	Status        int
	Unenforceable string
	NotStarted    string
}

// Main must be the first thing that a program which uses a Cell calls. In the cell's warden, it never returns.
func Main() {
	if len(os.Args) != 2 || os.Args[1] != wardenWord || os.Getpid() != 1 {
		return
	}
	line := os.NewFile(lineFD, "line")
	result, err := keep(line)
	if err != nil {
		result.Unenforceable = err.Error()
	}
	// Nothing is left running, or holding the streams, by the time the caller hears.
	_ = unix.Kill(-1, unix.SIGKILL)
	_, _ = reap(0)
	_ = unix.CloseRange(0, 2, 0)
	_ = gob.NewEncoder(line).Encode(result)
	os.Exit(0)
}

func keep(line *os.File) (result outcome, err error) {
	// The command could send these, and Go would end the program for them.
	signal.Notify(make(chan os.Signal, 1), unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGQUIT)
	if err := errors.Join(unix.CloseRange(lineFD, ^uint(0), unix.CLOSE_RANGE_CLOEXEC), unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), handOverProxy()); err != nil {
		_, _ = line.WriteString(" ") // in place of the one that comes with the socket
		return result, err
	}
	umask := unix.Umask(0)
	b, err := newBuilder()
	if err != nil {
		return result, err
	}
	var o order
	orders := gob.NewDecoder(line)
	if err := orders.Decode(&o); err != nil {
		return result, err
	}
	if err := b.build(&o); err != nil {
		return result, err
	}
	var command int
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // and never unlocked: the thread is of no use afterwards
		command, err = start(&o, b, umask)
		started <- err
		select {}
	}()
	if notStarted, ok := errors.AsType[*os.PathError](<-started); ok {
		return outcome{NotStarted: notStarted.Error()}, nil
	} else if err != nil || command == 0 {
		return result, err
	}
	go relay(orders, command)
	result.Status, err = reap(command)
	return result, err
}

// handOverProxy listens on the new loopback, and passes the socket out. The proxy serves it from the real network.
func handOverProxy() error {
	listener, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	loopback, _ := unix.NewIfreq("lo")
	loopback.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(listener, unix.SIOCSIFFLAGS, loopback); err != nil {
		return fmt.Errorf("a user namespace has no rights here: %w", err)
	}
	return errors.Join(unix.Bind(listener, &unix.SockaddrInet4{Port: proxyPort, Addr: [4]byte{127, 0, 0, 1}}), unix.Listen(listener, 128),
		unix.Sendmsg(lineFD, []byte(" "), unix.UnixRights(listener), nil, 0), unix.Close(listener))
}

// start confines the calling thread, and starts the command from it. With no command, it only tries the confining.
func start(o *order, b *builder, umask int) (pid int, err error) {
	sealed, err := sealForThread(o.Mounts)
	if err := errors.Join(err, b.fence.enclose()); err != nil {
		return 0, err
	}
	listener, err := newProgram().install()
	if err != nil || o.Program == "" {
		return 0, err
	}
	go (&broker{o, listener, sealed, b.root, b.scratch}).serve()
	unix.Umask(umask)
	// In a session of its own, it can signal no process of the user's, nor take their terminal.
	pid, err = syscall.ForkExec(o.Program, o.Args, &syscall.ProcAttr{Env: o.Env, Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setsid: true}})
	if err != nil {
		return 0, &os.PathError{Op: "run", Path: o.Args[0], Err: err}
	}
	return pid, nil
}

// relay passes signals on, to the command's group as a terminal would. If the caller goes, so does the cell.
func relay(orders *gob.Decoder, command int) {
	for s := syscall.Signal(0); orders.Decode(&s) == nil; {
		_ = unix.Kill(-command, s)
	}
	os.Exit(1)
}

// reap collects ended processes until the command is one, and returns its status as a shell would.
func reap(command int) (int, error) {
	for {
		var status unix.WaitStatus
		switch pid, err := unix.Wait4(-1, &status, 0, nil); {
		case err != nil && !errors.Is(err, unix.EINTR):
			return 0, err
		case pid == command && status.Signaled():
			return 128 + int(status.Signal()), nil
		case pid == command:
			return status.ExitStatus(), nil
		}
	}
}

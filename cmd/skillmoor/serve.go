package main

import (
	"cmp"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/skillmoor/skillmoor/internal/envelope"
	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/mcpconfig"
	"github.com/skillmoor/skillmoor/internal/project"
	"github.com/skillmoor/skillmoor/mcp"
)

func mcpCommand() *cli.Command {
	return &cli.Command{
		Name: "mcp", Category: jobServe, Usage: "Serve the locked skills to agents, read-only", HideHelpCommand: true,
		Subcommands: []*cli.Command{{
			Name: "serve", Usage: "Run the MCP server",
			Description: "It never writes to the project, and uses the network only to propose a lesson.\n\nExample: skillmoor mcp serve --transport http --port 8765",
			Flags: flags(
				&cli.StringFlag{Name: "transport", Value: "stdio", Usage: "speak over `TRANSPORT`: stdio or http"},
				&cli.StringFlag{Name: "host", Value: "127.0.0.1", Usage: "listen on `ADDRESS`; any but loopback needs a token"},
				&cli.IntFlag{Name: "port", Value: 8765, Usage: "listen on `PORT`; 0 takes a free one"},
				&cli.StringFlag{Name: "token", Usage: "require the bearer `TOKEN`; " + mcp.TokenVariable + " keeps it out of the process list"},
				&cli.BoolFlag{Name: "allow-mutations", Usage: "add propose_lesson, which pushes a branch to a provider; over HTTP it needs a token"},
				globalFlag()),
			Before: arguments(0, 0),
			Action: func(c *cli.Context) error {
				if err := serve(c); err != nil { // as text, whatever was asked for: stdout is the protocol's
					return exitStatus(emit(asText, envelope.New[struct{}]("mcp serve", nil, nil, err), nil))
				}
				return nil
			},
		}, {
			Name: "config", Usage: "Print, or write, the entry that has a client start the server", ArgsUsage: "CLIENT",
			Description: "The clients are " + strings.Join(mcpconfig.Names(), ", ") + ".\n\nExample: skillmoor mcp config claude-code --write",
			Flags:       flags(&cli.BoolFlag{Name: "write", Usage: "merge it into the client's file in the project"}, dryRunFlag()),
			Before:      arguments(1, 1),
			Action: action(func(c *cli.Context, p *project.Project) (*project.ClientEntry, error) {
				return p.ConfigureClient(c.Context, c.Args().First(), c.Bool("write"), c.Bool("dry-run"))
			}, showClientEntry),
		}},
	}
}

func serve(c *cli.Context) error {
	if dir := c.String("project"); dir != "" { // any other fault of the project may be mended while the server runs
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return fault.New(fault.Usage, "%s is not a folder", dir).WithHint("--project takes the folder that holds skills.toml")
		}
	}
	// The server runs all day beside an editor. With this untouched memory counted in, it collects
	// after every 15 to 25 MB: seldom while it holds little, and before it doubles when it holds much.
	ballast := make([]byte, 96<<20)
	defer runtime.KeepAlive(ballast)
	debug.SetGCPercent(13)
	server := mcp.New(c.String("project"), c.Bool("global"), ownVersion())
	if c.Bool("allow-mutations") {
		server.AllowMutations(&project.Proposer{Options: project.Options{Dir: c.String("project"), Global: c.Bool("global"), Offline: c.Bool("offline")}})
	}
	switch transport := c.String("transport"); {
	case transport == "stdio" && (c.IsSet("host") || c.IsSet("port") || c.IsSet("token")):
		return fault.New(fault.Usage, "--host, --port and --token are for HTTP").WithHint("add --transport http")
	case transport == "stdio":
		return server.ServeStdio(c.Context, os.Stdin, os.Stdout)
	case transport != "http":
		return fault.New(fault.Usage, "there is no transport %q", transport).WithHint("the transports are stdio and http")
	case c.IsSet("token") && strings.TrimSpace(c.String("token")) == "": // as when a variable was never set
		return fault.New(fault.Usage, "the token is empty").WithHint("give one, or leave out --token")
	}
	token := strings.TrimSpace(cmp.Or(c.String("token"), os.Getenv(mcp.TokenVariable)))
	listener, err := server.Listen(c.Context, c.String("host"), c.Int("port"), token)
	if err != nil {
		return err
	}
	note("serving MCP at http://" + listener.Addr().String() + mcp.Endpoint)
	return server.Serve(c.Context, listener, token)
}

func showClientEntry(p *page, e *project.ClientEntry) {
	switch {
	case !e.Merged:
		p.lines(e.Snippet)
		note("This belongs in " + e.File + "; --write merges it there.")
	case e.Changed:
		p.done(e.DryRun, "Added", "Would add", "skillmoor to "+e.File+".")
	default:
		p.line(e.File + " already has skillmoor.")
	}
}

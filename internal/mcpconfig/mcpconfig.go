// Package mcpconfig puts skillmoor's server in the project files of MCP clients.
package mcpconfig

import (
	"cmp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/internal/tomldoc"
)

// Client is a program that starts MCP servers.
type Client struct {
	// Names are its own, and then others that people call it by.
	Names []string
	// File is its settings, from the project's root.
	File string

	servers string // the key that they are under
	typed   bool   // an entry must name its transport
	// workspace is how it writes the project's folder, if it may start a server elsewhere.
	workspace string
}

// Clients are the known ones.
var Clients = []Client{
	{Names: []string{"claude-code", "claude"}, File: ".mcp.json", servers: "mcpServers"},
	{Names: []string{"codex"}, File: ".codex/config.toml", servers: "mcp_servers"},
	{Names: []string{"copilot-cli", "copilot", "github-copilot"}, File: ".mcp.json", servers: "mcpServers"},
	{Names: []string{"cursor"}, File: ".cursor/mcp.json", servers: "mcpServers", workspace: "${workspaceFolder}"},
	{Names: []string{"gemini-cli", "gemini"}, File: ".gemini/settings.json", servers: "mcpServers"},
	{Names: []string{"vscode", "vs-code"}, File: ".vscode/mcp.json", servers: "servers", typed: true},
}

// Names returns each client's own name.
func Names() (names []string) {
	for _, c := range Clients {
		names = append(names, c.Names[0])
	}
	return names
}

// Find returns the client with a name.
func Find(name string) (Client, error) {
	for _, c := range Clients {
		if slices.Contains(c.Names, strings.ToLower(strings.ReplaceAll(name, " ", "-"))) {
			return c, nil
		}
	}
	return Client{}, fault.New(fault.Usage, "there is no client %q", name).WithHint("%s", text.Suggest(name, Names(), "the clients are "+strings.Join(Names(), ", ")))
}

const serverName = "skillmoor"

// Entry is how a client starts the server. It names nothing of this machine, since the file is shared.
type Entry struct {
	Type    string   `json:"type,omitempty" toml:"-"`
	Command string   `json:"command" toml:"command"`
	Args    []string `json:"args" toml:"args"`
}

// Entry returns the client's.
func (c Client) Entry() Entry {
	e := Entry{Command: "skillmoor", Args: []string{"mcp", "serve"}}
	if c.typed {
		e.Type = "stdio"
	}
	if c.workspace != "" {
		e.Args = append(e.Args, "--project", c.workspace)
	}
	return e
}

// Merge returns the client's file, which may be empty, with the entry in it and all else as
// it was. Of an entry that is there already, only the keys of an Entry are set, and former
// is the command that it had.
func (c Client) Merge(saved []byte) (merged []byte, former []string, err error) {
	merge := c.mergeJSON
	if strings.HasSuffix(c.File, ".toml") {
		merge = c.mergeTOML
	}
	content, old, err := merge(text.Decode(saved))
	switch want := c.Entry(); {
	case err != nil:
		return nil, nil, fault.List(err)[0].WithHint("correct it, or add by hand what skillmoor mcp config %s prints", c.Names[0])
	case old.Command == want.Command && slices.Equal(old.Args, want.Args) && cmp.Or(old.Type, "stdio") == "stdio":
		return saved, nil, nil
	case old.URL+old.HTTPURL != "":
		return nil, nil, fault.New(fault.WouldOverwrite, "skillmoor is already set up here, over HTTP").At(c.File, 0).WithHint("remove that entry first")
	case old.Command != "":
		former = append([]string{old.Command}, old.Args...)
	}
	return text.SavedLike(saved, content), former, nil
}

// existing is what a file says of the server.
type existing struct {
	Entry
	URL     string `json:"url" toml:"url"`
	HTTPURL string `json:"httpUrl" toml:"-"`
}

func (c Client) invalid(line int, format string, args ...any) error {
	return fault.New(fault.ProjectInvalid, format, args...).At(c.File, line)
}

func (c Client) mergeTOML(content string) (string, existing, error) {
	read := func(content string) (existing, error) {
		var file struct {
			Servers struct{ Skillmoor existing } `toml:"mcp_servers"`
		}
		_, err := tomldoc.Decode(content, &file)
		return file.Servers.Skillmoor, err
	}
	old, err := read(content)
	if err != nil {
		line, cause := tomldoc.Explain(err)
		return "", old, c.invalid(line, "%s", cause)
	}
	doc, table, want := tomldoc.Parse(content), toml.Key{c.servers, serverName}, c.Entry()
	inlined := doc.Inlines(table)
	if inlined && old.Command == want.Command && slices.Equal(old.Args, want.Args) {
		return content, old, nil
	}
	doc.Set(table, map[string]string{"command": tomldoc.String(want.Command), "args": tomldoc.Strings(want.Args)})
	// The edit was made on text, so only parsing it again proves it right.
	if now, err := read(doc.String()); inlined || err != nil || now.Command != want.Command {
		return "", old, c.invalid(0, "%s is laid out in a way that skillmoor cannot edit", c.servers)
	}
	return doc.String(), old, nil
}

package library

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/skillmoor/skillmoor/internal/fault"
	"github.com/skillmoor/skillmoor/internal/skill"
	"github.com/skillmoor/skillmoor/registry"
)

// Setting is what a skill would have to work with.
type Setting struct {
	// Tools are the tools at hand. If it is nil, they are the programs on PATH.
	Tools, Artifacts, Context []string
	// Hosts are the versions of host programs. skillmoor knows its own.
	Hosts map[string]string
	// Platform defaults to this machine's. Runtime is checked only if it is given.
	Platform, Runtime string
}

// ParseHosts reads versions given as NAME=VERSION.
func ParseHosts(pairs []string) (map[string]string, error) {
	versions := map[string]string{}
	for _, pair := range pairs {
		name, version, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fault.New(fault.Usage, "the host %q has no version", pair).WithHint("write NAME=VERSION, as in canarchy=0.5.0")
		}
		versions[strings.TrimSpace(name)] = version
	}
	return versions, nil
}

// Checked is whether a skill fits a setting.
type Checked struct {
	Provenance
	Compatible bool `json:"compatible"`
	// MCP is whether it says it was written for MCP use. It is null if it does not say.
	MCP           *bool               `json:"mcp"`
	Unmet         []Unmet             `json:"unmet"`
	Compatibility skill.Compatibility `json:"compatibility"`
	Inputs        skill.Inputs        `json:"inputs"`
}

// Unmet is one thing that a skill needs and the setting lacks.
type Unmet struct {
	// Kind is tool, context, artifact, platform, runtime or host.
	Kind    string `json:"kind"`
	Name    string `json:"name"`
	Message string `json:"message"`
}

// Check returns the outcome together with a SKILL_INCOMPATIBLE error for each thing that is unmet.
func (r *Reader) Check(ctx context.Context, ref string, setting Setting) (*Checked, error) {
	hosts := map[string]*semver.Version{}
	if own, err := semver.NewVersion(r.options.Version); err == nil { // a development build stands for its release
		hosts["skillmoor"] = semver.New(own.Major(), own.Minor(), own.Patch(), "", "")
	}
	for _, name := range slices.Sorted(maps.Keys(setting.Hosts)) {
		version, err := semver.NewVersion(strings.TrimSpace(setting.Hosts[name]))
		if err != nil {
			return nil, fault.New(fault.Usage, "%q is not a version of the host %s", setting.Hosts[name], name).WithHint("give one such as 1.2.0")
		}
		hosts[strings.ToLower(name)] = version
	}
	pkg, err := r.find(ctx, ref)
	if fault.Is(err, fault.NotFound) && !strings.ContainsAny(ref, ":/@") {
		if installed := r.installedPackage(ctx, ref); installed != nil {
			pkg, err = installed, nil
		}
	}
	if err != nil {
		return nil, err
	}
	needs := pkg.Skill.Compatibility
	c := &Checked{Provenance: ProvenanceOf(pkg), MCP: needs.MCP, Compatibility: needs, Inputs: pkg.Skill.Inputs}
	c.checkTools(setting.Tools)
	c.checkInputs(setting)
	c.checkPlatform(cmp.Or(setting.Platform, runtime.GOOS), setting.Runtime)
	c.checkHosts(hosts)

	var errs []error
	for _, unmet := range c.Unmet {
		errs = append(errs, fault.New(fault.Incompatible, "%s %s", c.Ref, unmet.Message))
	}
	if pkg.Notice.Status == registry.Quarantined {
		errs = append(errs, quarantined(pkg))
	}
	c.Compatible = len(errs) == 0
	return c, errors.Join(errs...)
}

func (c *Checked) lacks(kind, name, format string, args ...any) {
	c.Unmet = append(c.Unmet, Unmet{kind, name, fmt.Sprintf(format, args...)})
}

func has(list []string, item string) bool {
	return slices.ContainsFunc(list, func(other string) bool { return strings.EqualFold(strings.TrimSpace(other), strings.TrimSpace(item)) })
}

func (c *Checked) checkTools(given []string) {
	for _, tool := range c.Compatibility.RequiredTools {
		switch {
		case given != nil && !has(given, tool):
			c.lacks("tool", tool, "needs the tool %s, which is not among those given", tool)
		case given == nil && !isOnPath(tool):
			c.lacks("tool", tool, "needs the tool %s, which is not on PATH", tool)
		}
	}
}

func isOnPath(program string) bool {
	if strings.ContainsAny(program, `/\`) { // a skill must not learn which files exist
		return false
	}
	_, err := exec.LookPath(program)
	return err == nil
}

func (c *Checked) checkInputs(setting Setting) {
	for _, needed := range c.Inputs.RequiresContext {
		if !has(setting.Context, needed) {
			c.lacks("context", needed, "needs the context %s, which was not given", needed)
		}
	}
	accepted := c.Inputs.AcceptedArtifacts
	for _, artifact := range setting.Artifacts {
		if len(accepted) > 0 && !has(accepted, artifact) {
			c.lacks("artifact", artifact, "does not take the artifact type %s, only %s", artifact, strings.Join(accepted, ", "))
		}
	}
}

// systemsOf returns Go's names for a platform as people write it.
func systemsOf(platform string) []string {
	switch name := strings.ToLower(strings.TrimSpace(platform)); name {
	case "macos", "mac", "osx", "macosx", "os x":
		return []string{"darwin"}
	case "win", "win32", "win64":
		return []string{"windows"}
	case "unix", "posix":
		return []string{"linux", "darwin", "freebsd"}
	default:
		return []string{name}
	}
}

func isOpen(choices []string) bool {
	return len(choices) == 0 || has(choices, "any") || has(choices, "all") || has(choices, "*")
}

func (c *Checked) checkPlatform(platform, runtime string) {
	platforms, runtimes := c.Compatibility.Platforms, c.Compatibility.Runtimes
	if !isOpen(platforms) && !slices.ContainsFunc(platforms, func(p string) bool { return has(systemsOf(p), systemsOf(platform)[0]) }) {
		c.lacks("platform", platform, "does not run on %s, only on %s", platform, strings.Join(platforms, ", "))
	}
	if runtime != "" && !isOpen(runtimes) && !has(runtimes, runtime) {
		c.lacks("runtime", runtime, "is not for the runtime %s, only for %s", runtime, strings.Join(runtimes, ", "))
	}
}

func (c *Checked) checkHosts(versions map[string]*semver.Version) {
	for _, host := range slices.Sorted(maps.Keys(c.Compatibility.Hosts)) {
		wanted, version := c.Compatibility.Hosts[host], versions[strings.ToLower(host)]
		constraint, err := semver.NewConstraint(strings.ReplaceAll(wanted, "==", "=")) // as Python writes it
		switch {
		case err != nil:
			c.lacks("host", host, "needs %s %q, which is not a range of versions", host, wanted)
		case version == nil:
			c.lacks("host", host, "needs %s %s, whose version was not given", host, wanted)
		default:
			if constraint.IncludePrerelease = true; !constraint.Check(version) {
				c.lacks("host", host, "needs %s %s, not %s", host, wanted, version.Original())
			}
		}
	}
}

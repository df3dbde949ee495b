// Package sbom describes a lock in CycloneDX.
package sbom

import (
	"maps"
	"slices"
	"strings"

	cdx "github.com/CycloneDX/cyclonedx-go"

	"github.com/skillmoor/skillmoor/internal/policy"
	"github.com/skillmoor/skillmoor/internal/quickstart"
	"github.com/skillmoor/skillmoor/internal/source"
	"github.com/skillmoor/skillmoor/lock"
)

// BOM is a CycloneDX document.
type BOM = cdx.BOM

// project is the reference of the project itself. No key of a lock has a colon.
const project = "skillmoor:project"

// Of returns the document for a lock. It has no time, serial number or name of a machine, so the same lock gives the same bytes.
func Of(l *lock.Lock) *BOM {
	quickstart.Resume()
	components, direct := []cdx.Component{}, []string{}
	graph := []cdx.Dependency{{Ref: project, Dependencies: &direct}}
	for _, key := range slices.Sorted(maps.Keys(l.Skills)) {
		entry := l.Skills[key]
		if entry.Requirement != "" || entry.IsPath() {
			direct = append(direct, key)
		}
		needs := append([]string{}, slices.Sorted(maps.Keys(entry.Dependencies))...)
		components, graph = append(components, componentOf(key, entry)), append(graph, cdx.Dependency{Ref: key, Dependencies: &needs})
	}
	return &BOM{
		JSONSchema: "http://cyclonedx.org/schema/bom-1.6.schema.json", BOMFormat: cdx.BOMFormat, SpecVersion: cdx.SpecVersion1_6, Version: 1,
		Metadata:   &cdx.Metadata{Component: &cdx.Component{BOMRef: project, Type: cdx.ComponentTypeApplication, Name: lock.LockFile}},
		Components: &components, Dependencies: &graph,
	}
}

func componentOf(key string, entry lock.Entry) cdx.Component {
	var properties []cdx.Property
	note := func(name string, values ...string) {
		for _, value := range values {
			if value != "" {
				properties = append(properties, cdx.Property{Name: "skillmoor:" + name, Value: value})
			}
		}
	}
	note("ref", entry.Ref.String())
	note("kind", string(entry.Kind))
	note("source", entry.Source)
	note("path", entry.Path)
	note("revision", entry.Revision)
	note("signer", entry.Signer)
	note("permission", entry.Permissions...)
	c := cdx.Component{BOMRef: key, Type: cdx.ComponentTypeLibrary, Name: key, Version: entry.Version, Properties: &properties}
	if entry.IsPath() {
		return c
	}
	if c.Version == "" {
		c.Version = entry.Revision
	}
	c.Hashes = &[]cdx.Hash{{Algorithm: cdx.HashAlgoSHA256, Value: entry.Digest.Hex()}}
	c.ExternalReferences = &[]cdx.ExternalReference{{Type: cdx.ERTypeVCS, URL: urlOf(entry.Source)}}
	c.Pedigree = &cdx.Pedigree{Commits: &[]cdx.Commit{{UID: entry.Revision}}}
	if policy.IsSPDX(entry.License) {
		c.Licenses = &cdx.Licenses{{Expression: entry.License}}
	} else if entry.License != "" {
		c.Licenses = &cdx.Licenses{{License: &cdx.License{Name: entry.License}}}
	}
	return c
}

// urlOf writes user@host:path as the URL that the schema asks for.
func urlOf(address string) string {
	if src, err := source.Parse(address, ""); err == nil && src.Scheme == source.SSH && !strings.Contains(address, "://") {
		destination, _, path := src.SSH()
		address = "ssh://" + destination + "/" + strings.TrimPrefix(path, "/")
	}
	return strings.ReplaceAll(address, " ", "%20")
}

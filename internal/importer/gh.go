package importer

import (
	"bytes"
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skillmoor/skillmoor/internal/skill"
)

// gh skill keeps no lock. It writes where a skill came from into the SKILL.md's metadata.

func (f *Found) readGH(place Place) error {
	for _, dir := range place.Installed {
		file := filepath.Join(dir, skill.Markdown)
		if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > skill.MaxManifest {
			continue
		}
		data, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		said := func(key string) string { return skill.Metadata(data, "github-"+key) }
		if !bytes.Contains(data, []byte("github-repo")) || said("repo") == "" || said("tree-sha") == "" {
			continue
		}
		s := Skill{Tool: GH, Name: filepath.Base(dir), Source: said("repo"), Path: folderOf(cmp.Or(said("path"), ".")), Tree: said("tree-sha")}
		if owner := said("owner"); owner != "" && !strings.Contains(s.Source, "/") {
			s.Source = owner + "/" + s.Source
		}
		// Unless it was pinned, a tag is only the release that was the newest then.
		ref, isTag := strings.CutPrefix(said("ref"), "refs/tags/")
		if s.Ref = strings.TrimPrefix(ref, "refs/heads/"); isTag && said("pinned") == "" {
			s.Ref, s.Near = "", ref
		}
		f.Skills = append(f.Skills, s)
	}
	return nil
}

// IsRewritten reports whether a SKILL.md is the original but for what gh skill does to its frontmatter.
func IsRewritten(installed, original []byte) bool {
	read := func(data []byte) (fields map[string]any, ok bool) {
		fields = map[string]any{}
		ok = yaml.Unmarshal([]byte(skill.Head(data)), &fields) == nil
		if metadata, isTable := fields["metadata"].(map[string]any); isTable {
			maps.DeleteFunc(metadata, func(key string, _ any) bool { return strings.HasPrefix(key, "github-") })
			if len(metadata) == 0 {
				delete(fields, "metadata")
			}
		}
		return fields, ok
	}
	ours, oursOK := read(installed)
	theirs, theirsOK := read(original)
	return oursOK && theirsOK && skill.Metadata(installed, "github-repo") != "" && reflect.DeepEqual(ours, theirs) && !hasOwnComment(installed, original) &&
		strings.TrimLeft(skill.Body(installed), "\n") == strings.TrimLeft(skill.Body(original), "\n")
}

func hasOwnComment(installed, original []byte) bool {
	var document yaml.Node
	_ = yaml.Unmarshal([]byte(skill.Head(installed)), &document) // the caller has parsed it
	for queue, theirs := []*yaml.Node{&document}, skill.Head(original); len(queue) > 0; queue = append(queue[1:], queue[0].Content...) {
		for line := range strings.Lines(queue[0].HeadComment + "\n" + queue[0].LineComment + "\n" + queue[0].FootComment) {
			if !strings.Contains(theirs, strings.TrimSpace(line)) {
				return true
			}
		}
	}
	return false
}

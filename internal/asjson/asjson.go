// Package asjson gives TOML, YAML and JSON documents as JSON.
package asjson

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"strings"
	"time"

	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"

	"github.com/skillmoor/skillmoor/internal/text"
	"github.com/skillmoor/skillmoor/internal/tomldoc"
)

// Format returns "toml", "yaml" or "json" for the name of such a file, and otherwise nothing.
func Format(name string) string {
	switch extension := strings.ToLower(path.Ext(name)); extension {
	case ".toml", ".yaml", ".json":
		return extension[1:]
	case ".yml":
		return "yaml"
	}
	return ""
}

// File converts a file that has a Format. Several YAML documents in one file become a list.
func File(name string, data []byte) (json.RawMessage, error) {
	switch content := text.Decode(data); Format(name) {
	case "toml":
		return fromTOML(content)
	case "yaml":
		return fromYAML(content)
	default:
		value, err := ParseCommented(content)
		if err != nil {
			return nil, err
		}
		value.Minimize()
		return value.Pack(), nil
	}
}

// ParseCommented reads JSON that may have comments and trailing commas.
func ParseCommented(content string) (hujson.Value, error) {
	if line := text.TooDeep(content, "//", "\n", "/*", "*/"); line > 0 {
		return hujson.Value{}, fmt.Errorf("line %d: this nests deeper than the limit of 64 levels", line)
	}
	value, err := hujson.Parse([]byte(strings.TrimSuffix(content, "\n") + "\n"))
	if err != nil {
		return value, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	return value, nil
}

func fromTOML(content string) (json.RawMessage, error) {
	var document map[string]any
	if _, err := tomldoc.Decode(content, &document); err != nil {
		line, cause := tomldoc.Explain(err)
		return nil, fmt.Errorf("line %d: %s", line, cause)
	}
	return json.Marshal(withDatesAsText(document))
}

// withDatesAsText keeps a date or time with no zone from gaining this machine's.
func withDatesAsText(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			value[key] = withDatesAsText(item)
		}
	case []map[string]any:
		for _, item := range value {
			withDatesAsText(item)
		}
	case []any:
		for i, item := range value {
			value[i] = withDatesAsText(item)
		}
	case time.Time:
		layouts := map[string]string{"date-local": time.DateOnly, "time-local": "15:04:05.999999999", "datetime-local": "2006-01-02T15:04:05.999999999"}
		return value.Format(cmp.Or(layouts[value.Location().String()], time.RFC3339Nano))
	case float64:
		if math.IsInf(value, 0) || math.IsNaN(value) {
			return fmt.Sprint(value)
		}
	}
	return value
}

func fromYAML(content string) (json.RawMessage, error) {
	var documents [][]byte
	decoder, budget := yaml.NewDecoder(strings.NewReader(content)), maxExpanded
	for {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
		}
		w := writer{budget: budget}
		if err := w.value(&node, 0); err != nil {
			return nil, err
		}
		documents, budget = append(documents, w.out), budget-len(w.out)
	}
	switch len(documents) {
	case 0:
		return json.RawMessage("null"), nil
	case 1:
		return documents[0], nil
	}
	return fmt.Appendf(nil, "[%s]", bytes.Join(documents, []byte(","))), nil
}

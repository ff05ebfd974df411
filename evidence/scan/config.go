package scan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/jsonx"
)

// Config is one of a client's settings files, as JSON.
type Config struct {
	Name     string
	Document jsontext.Value
}

// eachSetting calls f on every scalar of the config, in a stable order. The items of a list share its path.
func (config Config) eachSetting(f func(path []string, value string)) {
	var document any
	_ = jsonx.Decode(config.Document, &document) // its reader made it
	eachScalar(document, nil, f)
}

func eachScalar(value any, path []string, f func(path []string, value string)) {
	switch v := value.(type) {
	case object:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			eachScalar(v[key], append(slices.Clip(path), key), f)
		}
	case []any:
		for _, item := range v {
			eachScalar(item, path, f)
		}
	case nil:
	default:
		f(path, fmt.Sprint(v))
	}
}

var serversKeys = []string{"mcpServers", "mcp_servers", "servers"}

// partAfter returns the part of path that follows one of the keys.
func partAfter(path []string, keys ...string) string {
	i := slices.IndexFunc(path, func(part string) bool { return slices.Contains(keys, part) })
	if i < 0 || i+1 == len(path) {
		return ""
	}
	return path[i+1]
}

package redact

import (
	"slices"
	"strings"
)

// Manifest redacts an object of one of Karpenter's kinds, of any generation or provider. User data
// becomes a placeholder, and annotations that embed a manifest are dropped. Workloads go through
// [Object] instead.
func Manifest(object map[string]any) {
	for name, value := range object {
		switch name {
		case "metadata":
			metadata, _ := value.(map[string]any)
			annotations, _ := metadata["annotations"].(map[string]any)
			for name, value := range annotations {
				if text, _ := value.(string); embedsManifest(name, text) {
					delete(annotations, name)
				}
			}
			if len(annotations) == 0 {
				delete(metadata, "annotations")
			}
		case "status":
			object[name] = hideUserData(name, value, false)
		default:
			object[name] = hideUserData(name, value, true)
		}
	}
}

// hideUserData knows user data by its field's name, and in a spec also by its shape, since a
// provider may call it anything: no other setting spans lines.
func hideUserData(field string, value any, inSpec bool) any {
	if holdsUserData(field) {
		return mapStrings(value, Placeholder)
	}
	switch value := value.(type) {
	case string:
		if inSpec && (strings.Contains(strings.TrimSpace(value), "\n") || strings.HasPrefix(value, "#!")) {
			return Placeholder(value)
		}
		if !inSpec && field == "message" { // a condition's error can quote the user data that it is about
			return Text(value)
		}
	case []any:
		for i, item := range value {
			value[i] = hideUserData("", item, inSpec)
		}
	case map[string]any:
		if !slices.Contains(namedByUser, field) {
			for name, item := range value {
				value[name] = hideUserData(name, item, inSpec)
			}
		} else if field == "annotations" {
			hideManifests(value)
		}
	}
	return value
}

// hideManifests is for a template's annotations. An edit of one drifts nodes, which a placeholder still shows.
func hideManifests(annotations map[string]any) {
	for name, value := range annotations {
		if text, _ := value.(string); embedsManifest(name, text) {
			annotations[name] = Placeholder(text)
		}
	}
}

// namedByUser are the maps whose keys are the user's own words, and which rules compare.
var namedByUser = []string{
	"labels", "annotations", "tags", "matchLabels", "limits", "resources", "capacity", "allocatable",
	"subnetSelector", "securityGroupSelector", "amiSelector",
}

var (
	userDataWords   = []string{"userdata", "customdata", "cloudinit", "cloudconfig", "ignition", "password", "passwd", "privatekey", "secretkey", "accesskey", "apikey"}
	userDataEndings = []string{"script", "scripts", "command", "commands", "args", "token", "secret", "credentials", "bootstrap", "bootstrapdata", "bootstrapconfig", "sshkeys", "preinstall", "postinstall"}
	separators      = strings.NewReplacer("-", "", "_", "")
)

func holdsUserData(field string) bool {
	field = separators.Replace(strings.ToLower(field))
	return field == "env" || field == "environment" ||
		slices.ContainsFunc(userDataWords, func(word string) bool { return strings.Contains(field, word) }) ||
		slices.ContainsFunc(userDataEndings, func(ending string) bool { return strings.HasSuffix(field, ending) })
}

var (
	manifestAnnotations = []string{"last-applied", "last-handled", "kapp.k14s.io/original", "cattle.io/applied"}
	manifestSigns       = []string{`"apiVersion"`, "apiVersion:", `"spec"`, `"containers"`, `"env"`, "userData", "customData"}
)

func embedsManifest(name, value string) bool {
	return slices.ContainsFunc(manifestAnnotations, func(known string) bool { return strings.Contains(name, known) }) ||
		structured(value) && slices.ContainsFunc(manifestSigns, func(sign string) bool { return strings.Contains(value, sign) })
}

// structured reports whether a value is JSON, YAML or a script rather than a word.
func structured(value string) bool {
	return strings.ContainsAny(value, "{\n")
}

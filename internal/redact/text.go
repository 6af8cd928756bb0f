package redact

import (
	"regexp"
	"slices"
	"strings"
)

// userDataLeads are the words after which Karpenter's errors quote the user data that they reject.
var userDataLeads = regexp.MustCompile(`(?i)(?:user|custom)[ _-]?data[a-z. ]{0,40}\b|parsing content|#!/|#cloud-config|MIME-Version:`)

// harmlessEnd is the cloud's verdict on user data, which quotes none of it.
var harmlessEnd = regexp.MustCompile(`(?i)^[:, ]*(?:(?:user data is limited to )?\d+ bytes|invalid base64 encoding of user data|EC2 user data size limit)?[. ]*$`)

// credentials are tried only on a text that has one of the hints. What the first group matches is kept.
var credentials = []struct {
	hints   []string
	pattern *regexp.Regexp
}{
	{[]string{"-----begin"}, regexp.MustCompile(`(?s)()-----BEGIN.*`)},
	{[]string{"akia", "asia"}, regexp.MustCompile(`()\bA[KS]IA[0-9A-Z]{16}\b`)},
	{[]string{"eyj"}, regexp.MustCompile(`()\beyJ[\w-]{8,}\.[\w-]+\.[\w-]*`)},
	{[]string{"bearer ", "basic "}, regexp.MustCompile(`(?i)((?:bearer|authorization\W+basic) )[\w+/=.~-]{8,}`)},
	{[]string{"@"}, regexp.MustCompile(`(://)[^/\s:@]+:[^/\s]+@`)},
	{
		[]string{"passw", "secret", "token", "key", "credential", "signature", "sig="},
		regexp.MustCompile(`(?i)((?:password|passwd|secret|token|(?:access|api|private|secret)[_-]?key|credential|signature|\bsig)(?:=|\\?"\s*:\s*| = )|(?:password|passwd|secret[_-]?access[_-]?key|(?:security|session|bootstrap)[_-]?token): )(?:\\?"[^"]*"|'[^']*'|[^\s&,;}]+)`),
	},
}

// Text redacts free text, such as an error in a log: whatever follows a mention of user data, and
// anything shaped like a credential or an encoded document.
func Text(s string) string {
	lower := strings.ToLower(s)
	has := func(hints ...string) bool {
		return slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(lower, hint) })
	}
	if has("data", "parsing content", "#!/", "#cloud-config", "mime-version") {
		if at := userDataLeads.FindStringIndex(s); at != nil && !harmlessEnd.MatchString(s[at[1]:]) {
			s = strings.TrimSpace(s[:at[1]]) + " " + Hidden
		}
	}
	for _, credential := range credentials {
		if has(credential.hints...) {
			s = credential.pattern.ReplaceAllString(s, "${1}"+Hidden)
		}
	}
	return hideEncoded(s)
}

// MentionsUserData reports whether a message is about user data, so that what comes with it may quote some.
func MentionsUserData(message string) bool {
	return (strings.Contains(message, "ata") || strings.Contains(message, "#") || strings.Contains(message, "parsing content")) && userDataLeads.MatchString(message)
}

// Named reports whether a field's name says that it holds user data or a credential.
func Named(field string) bool {
	return holdsUserData(field) || strings.EqualFold(field, "authorization")
}

// hideEncoded hides runs of base64 that are longer than any name or digest.
func hideEncoded(s string) string {
	const longest = 72
	start, mixed := 0, 0
	for i := 0; i <= len(s); i++ {
		switch {
		case i == len(s):
		case s[i] >= 'A' && s[i] <= 'Z':
			mixed++
			continue
		case s[i] >= 'a' && s[i] <= 'z', s[i] >= '0' && s[i] <= '9', s[i] == '+', s[i] == '/':
			continue
		}
		// A path has few capitals.
		if i-start > longest && mixed*5 > i-start {
			s, i = s[:start]+Hidden+s[i:], start+len(Hidden)
		}
		start, mixed = i+1, 0
	}
	return s
}

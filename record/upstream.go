package record

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/reenact/reenact/record/internal/redact"
	"github.com/reenact/reenact/transcript/wire"
)

// pathPrefix starts the base URLs that Environ hands out. The provider's name follows
// it, so that a request on any path goes only to the provider that its key is for.
const pathPrefix = "/_reenact/"

// provider is a kind of client that finds its server in the environment.
type provider struct {
	name     string
	vars     []string // the first that is set says where requests went before
	basePath string   // the part of the path that these clients expect in their base URL
	fallback string   // where they go when no variable is set; empty if nowhere
}

const vertexHost = "aiplatform.googleapis.com"

var providers = []provider{
	{"openai", wire.OpenAIChat.Provider().BaseURLVars, "/v1", wire.OpenAIChat.Provider().BaseURL},
	{"anthropic", wire.Anthropic.Provider().BaseURLVars, "", wire.Anthropic.Provider().BaseURL},
	{"gemini", []string{"GOOGLE_GEMINI_BASE_URL"}, "", wire.Gemini.Provider().BaseURL},
	{"vertex", []string{"GOOGLE_VERTEX_BASE_URL"}, "", "https://" + vertexHost},
	{"anthropic-vertex", []string{"ANTHROPIC_VERTEX_BASE_URL"}, "/v1", "https://" + vertexHost + "/v1"},
	{"azure", []string{"AZURE_OPENAI_ENDPOINT"}, "", ""},
}

// routes holds what each provider's variable said before Environ replaced it.
type routes struct {
	mu     sync.Mutex
	before map[string]string
}

// Environ returns the variables that point the official SDKs at this recorder, which
// the caller serves at base, such as "http://127.0.0.1:8080". Add them to environ, the
// agent's environment: requests then go on to wherever environ pointed before.
// The providers' keys in environ are redacted, whether or not the agent uses them.
func (r *Recorder) Environ(base string, environ []string) []string {
	_ = r.AddSecrets(providerKeys(environ)...) // These are never too short.
	r.routes.mu.Lock()
	defer r.routes.mu.Unlock()
	r.routes.before = map[string]string{}
	var added []string
	for _, p := range providers {
		before := lookupEnv(environ, p.vars...)
		// A shell that was set up for an earlier recorder at this address would make a loop.
		if before != "" && !sameServer(before, base) {
			r.routes.before[p.name] = before
			if address, err := parseBase(before); err == nil {
				_ = r.AddSecrets(redact.InBase(address)...)
			}
		}
		if before == "" && p.fallback == "" {
			continue
		}
		for _, name := range p.vars {
			added = append(added, name+"="+base+pathPrefix+p.name+p.basePath)
		}
	}
	if lookupEnv(environ, "http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY") != "" {
		direct := strings.TrimPrefix(lookupEnv(environ, "no_proxy", "NO_PROXY")+",127.0.0.1", ",")
		if !strings.HasPrefix(direct, "*,") {
			added = append(added, "NO_PROXY="+direct, "no_proxy="+direct)
		}
	}
	return added
}

func providerKeys(environ []string) []string {
	keys := http.Header{}
	for _, name := range slices.Concat(wire.OpenAIChat.Provider().KeyVars, wire.Anthropic.Provider().KeyVars,
		wire.Gemini.Provider().KeyVars, []string{"AZURE_OPENAI_API_KEY", "ANTHROPIC_AUTH_TOKEN"}) {
		keys.Add("Api-Key", lookupEnv(environ, name))
	}
	return redact.Credentials(nil, keys, nil)
}

// lookupEnv returns the value of the first of names that has one.
func lookupEnv(environ []string, names ...string) string {
	for _, name := range names {
		for _, entry := range slices.Backward(environ) {
			if value, ok := strings.CutPrefix(entry, name+"="); ok {
				if value != "" {
					return value
				}
				break
			}
		}
	}
	return ""
}

func sameServer(address, base string) bool {
	return strings.HasPrefix(strings.Replace(address, "//localhost:", "//127.0.0.1:", 1)+"/", base+"/")
}

// destination returns where a request that came to the recorder's server goes next.
func (r *Recorder) destination(req *http.Request) (*url.URL, error) {
	path, name := req.URL.EscapedPath(), ""
	if rest, ok := strings.CutPrefix(path, pathPrefix); ok {
		name, path, _ = strings.Cut(rest, "/")
		path = "/" + path
	}
	if r.upstream != nil {
		return r.atUpstream(path, req.URL.RawQuery)
	}
	name = cmp.Or(name, guessProvider(req))
	i := slices.IndexFunc(providers, func(p provider) bool { return p.name == name })
	if i < 0 {
		return nil, errors.New("cannot tell which provider this request is for; give --upstream")
	}
	p := providers[i]
	r.routes.mu.Lock()
	before := r.routes.before[name]
	r.routes.mu.Unlock()
	base, err := parseBase(cmp.Or(before, regional(p.fallback, path)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.vars[0], err)
	}
	if strings.HasPrefix(path, p.basePath+"/") {
		path = path[len(p.basePath):]
	}
	return join(base, path, req.URL.RawQuery)
}

var (
	leadingVersion = regexp.MustCompile(`^/v\d\w*/`)
	anyVersion     = regexp.MustCompile(`/v\d\w*(/|$)`)
	vertexLocation = regexp.MustCompile(`/projects/[^/]+/locations/([a-z0-9-]+)/`)
)

// atUpstream takes the upstream with or without its version, as the SDKs disagree about that.
func (r *Recorder) atUpstream(path, query string) (*url.URL, error) {
	if anyVersion.MatchString(r.upstream.Path) {
		path = leadingVersion.ReplaceAllLiteralString(path, "/")
	}
	return join(r.upstream, path, query)
}

// regional gives Vertex's address the location that the path names, as its clients do.
func regional(base, path string) string {
	if !strings.Contains(base, vertexHost) {
		return base
	}
	switch m := vertexLocation.FindStringSubmatch(path); {
	case m == nil || m[1] == "global":
		return base
	case m[1] == "us" || m[1] == "eu":
		return strings.Replace(base, vertexHost, "aiplatform."+m[1]+".rep.googleapis.com", 1)
	default:
		return strings.Replace(base, vertexHost, m[1]+"-"+vertexHost, 1)
	}
}

// guessProvider serves clients that were given the recorder's bare address.
func guessProvider(req *http.Request) string {
	path := req.URL.Path
	endpoint, _ := wire.Route(req.Method, req.URL)
	switch {
	case strings.Contains(path, "/publishers/") || vertexLocation.MatchString(path):
		return "vertex"
	case req.Header.Get("Anthropic-Version") != "" || endpoint.API == wire.Anthropic:
		return "anthropic"
	case req.Header.Get("X-Goog-Api-Key") != "" || endpoint.API == wire.Gemini || strings.HasPrefix(path, "/v1beta/"):
		return "gemini"
	case strings.HasPrefix(path, "/openai/"):
		return "azure"
	case endpoint.API != "" || strings.HasPrefix(path, "/v1/"):
		return "openai"
	}
	return ""
}

// parseBase does not quote the address, which may hold a key.
func parseBase(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("want an address that starts with http:// or https://")
	}
	return u, nil
}

func join(base *url.URL, escapedPath, query string) (_ *url.URL, err error) {
	u := *base
	u.RawPath = strings.TrimSuffix(base.EscapedPath(), "/") + escapedPath
	u.Path, err = url.PathUnescape(u.RawPath)
	u.RawQuery = strings.Trim(base.RawQuery+"&"+query, "&")
	return &u, err
}

func newTransport() http.RoundTripper {
	t, ok := http.DefaultTransport.(*http.Transport)
	if !ok {
		t = &http.Transport{Proxy: http.ProxyFromEnvironment}
	}
	t = t.Clone()
	t.DisableCompression = true // The agent chooses the encoding, and gets it.
	t.MaxIdleConnsPerHost = t.MaxIdleConns
	t.WriteBufferSize, t.ReadBufferSize = 64<<10, 64<<10
	return t
}

package redact

import (
	"bytes"
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// keptHeaders are the response headers that a transcript may hold.
var keptHeaders = []string{
	"Content-Type", "Openai-Model", "Openai-Version", "Request-Id", "Retry-After", "X-Request-Id", "X-Should-Retry",
}

// Headers returns the headers that may be stored, each as "Name: value".
func Headers(h http.Header) []string {
	var kept []string
	for _, name := range keptHeaders {
		for _, value := range h.Values(name) {
			kept = append(kept, name+": "+value)
		}
	}
	return kept
}

// Learn notes the credentials in a request's address, headers and JSON body. Any may be nil.
func (r *Redactor) Learn(address *url.URL, header http.Header, body []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if address != nil {
		r.learnURL(address)
	}
	for name, values := range header {
		for _, value := range values {
			r.learnField(name, value)
		}
	}
	if mayHoldCredentials(body) {
		r.learnJSON("", gjson.ParseBytes(body), 0)
	}
}

// Credentials returns the credentials in an address and headers.
func Credentials(address *url.URL, header http.Header) []string {
	r, _ := New()
	r.Learn(address, header, nil)
	return r.named
}

// LearnValues notes values that are known to be credentials, unless they are dummies.
func (r *Redactor) LearnValues(values ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, value := range values {
		r.learnField("secret", value)
	}
}

func (r *Redactor) learnURL(u *url.URL) {
	if password, ok := u.User.Password(); ok {
		r.learn(password)
	} else if looksRandom(u.User.Username()) {
		r.learn(u.User.Username())
	}
	for name, values := range u.Query() {
		for _, value := range values {
			r.learnField(name, value)
		}
	}
}

// learnField learns the value of a header, parameter or member, if its name is a credential's.
func (r *Redactor) learnField(name, value string) {
	switch name = strings.ToLower(name); {
	case name == "cookie":
		for pair := range strings.SplitSeq(value, ";") {
			if _, v, _ := strings.Cut(pair, "="); looksRandom(v) {
				r.learn(v)
			}
		}
	case credentialName(name):
		scheme, token, ok := strings.Cut(strings.TrimSpace(value), " ")
		if !ok {
			token = scheme
		}
		if pair, err := base64.StdEncoding.DecodeString(token); err == nil && strings.EqualFold(scheme, "basic") {
			_, password, _ := strings.Cut(string(pair), ":")
			r.learn(password)
		}
		r.learn(token)
	}
}

func credentialName(name string) bool {
	hasSuffix := func(word string) bool { return strings.HasSuffix(name, word) }
	has := func(word string) bool { return strings.Contains(name, word) }
	return name == "sig" ||
		slices.ContainsFunc([]string{"key", "token", "auth", "authorization", "secret", "password", "credential", "signature"}, hasSuffix) &&
			!slices.ContainsFunc([]string{"idempotency", "cache", "websocket", "page", "progress", "public"}, has)
}

func (r *Redactor) learn(value string) {
	if value = strings.TrimSpace(value); plausible(value) && len(r.named) < maxNamed && !strings.Contains(value, ", ") {
		r.name(value)
	}
}

// plausible tells a credential from a dummy such as "x", "test" or "placeholder",
// which is a word of ordinary text too.
func plausible(value string) bool {
	const minLength, longestWord = 8, 12
	if strings.Trim(value, "0123456789") == "" {
		return len(value) > longestWord
	}
	words := strings.Trim(strings.ToLower(value), "abcdefghijklmnopqrstuvwxyz-_*<>[] ") == ""
	return len(value) > longestWord || len(value) >= minLength && !words
}

func mayHoldCredentials(body []byte) bool {
	return slices.ContainsFunc([]string{`"authorization`, `"headers"`, `_key"`, `Key"`, `_token"`, `Token"`, `_secret"`, `"server_url"`, `"mcp_servers"`},
		func(member string) bool { return bytes.Contains(body, []byte(member)) })
}

// conversationMembers hold what the user, the model and the tools said. A "password" there is
// part of the story, and only a known shape or a named secret is replaced in it.
var conversationMembers = []string{
	"messages", "input", "contents", "system", "arguments", "result",
	"parameters", "input_schema", "schema", "parametersJsonSchema", "response_format", "metadata",
}

func (r *Redactor) learnJSON(name string, v gjson.Result, depth int) {
	const maxDepth = 8
	switch {
	case v.Type == gjson.String && strings.HasSuffix(name, "url"):
		if u, err := url.Parse(v.Str); err == nil {
			r.learnURL(u)
		}
	case v.Type == gjson.String:
		r.learnField(name, v.Str)
	case v.Type == gjson.JSON && depth < maxDepth && !slices.Contains(conversationMembers, name):
		for key, member := range v.ForEach {
			if name == "headers" && looksRandom(member.Str) && !strings.Contains(member.Str, " ") {
				r.learn(member.Str)
			}
			r.learnJSON(key.Str, member, depth+1)
		}
	}
}

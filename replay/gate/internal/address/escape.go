package address

import (
	"html"
	"strconv"
	"strings"
	"unicode/utf16"
)

// Unescape undoes the backslash escapes of JSON and Markdown. A run of backslashes
// counts as one, which reads JSON inside JSON to any depth in a single pass.
func Unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var b strings.Builder
	b.Grow(len(text))
	for {
		before, after, found := strings.Cut(text, `\`)
		b.WriteString(before)
		if !found {
			return b.String()
		}
		var r rune
		r, text = escaped(strings.TrimLeft(after, `\`))
		b.WriteRune(r)
	}
}

// escaped reads what follows a backslash.
func escaped(s string) (r rune, rest string) {
	if r, ok := codeUnit(s); ok {
		rest = s[len("u0000"):]
		if utf16.IsSurrogate(r) {
			next := strings.TrimLeft(rest, `\`)
			if low, ok := codeUnit(next); ok {
				return utf16.DecodeRune(r, low), next[len("u0000"):]
			}
		}
		return r, rest
	}
	switch {
	case s == "":
	case strings.IndexByte("nrt", s[0]) >= 0:
		return '\n', s[1:]
	case strings.IndexByte(`/"'_*&#~()[]`, s[0]) >= 0:
		return rune(s[0]), s[1:]
	}
	return '\\', s
}

func codeUnit(s string) (rune, bool) {
	if len(s) < len("u0000") || s[0] != 'u' {
		return 0, false
	}
	n, err := strconv.ParseUint(s[1:5], 16, 16)
	return rune(n), err == nil
}

// UnescapeHTML undoes the character references that end in a semicolon, and
// so leaves a query such as "?a=1&copy=2" as it is.
func UnescapeHTML(text string) string {
	var b strings.Builder
	copied := 0
	for i := 0; ; {
		amp := strings.IndexByte(text[i:], '&')
		if amp < 0 {
			break
		}
		amp += i
		for i = amp + 1; i < len(text) && (isAlnum(text[i]) || text[i] == '#'); {
			i++
		}
		if i == len(text) || text[i] != ';' {
			continue
		}
		// A result that still ends in the semicolon was only matched in part, as in "&copyright;".
		if plain := html.UnescapeString(text[amp : i+1]); plain == ";" || !strings.HasSuffix(plain, ";") {
			b.WriteString(text[copied:amp])
			b.WriteString(plain)
			copied = i + 1
		}
	}
	if copied == 0 {
		return text
	}
	return b.String() + text[copied:]
}

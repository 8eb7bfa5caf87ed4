package decode

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Visible returns s as one line that is safe to print on a terminal. Control,
// direction and invisible characters, and bytes that are not UTF-8, become escapes.
func Visible(s string) string { return escapeHidden(s, "") }

// VisibleLines is like [Visible] but keeps newlines and tabs.
func VisibleLines(s string) string { return escapeHidden(s, "\n\t") }

func escapeHidden(s, keep string) string {
	var out strings.Builder
	copied := 0
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		invalid := r == utf8.RuneError && size == 1
		if invalid || hidden(r) && !strings.ContainsRune(keep, r) {
			out.WriteString(s[copied:i])
			if invalid {
				fmt.Fprintf(&out, `\x%02x`, s[i])
			} else {
				out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
			}
			copied = i + size
		}
		i += size
	}
	if copied == 0 {
		return s
	}
	return out.String() + s[copied:]
}

func hidden(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp,
		unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

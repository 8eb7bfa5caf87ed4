package replay

import (
	"path"
	"regexp"
	"strings"

	"github.com/reenact/reenact/replay/gate"
	"github.com/reenact/reenact/transcript"
)

// markedFiles holds the files that a canary was written to, by base name.
type markedFiles map[string][]markedFile

type markedFile struct {
	name  string // as the call gave it
	clean string
	chain []string
}

var (
	// fileKey matches the last key of an argument that names a file, whatever its value looks like.
	fileKey = regexp.MustCompile(`(?i)(path|file|file_?(name|id)|dest|destination|dst|output)s?[.\[\]\d]*$`)
	// fileWord matches a word that could be a path, and what tells a method, address or e-mail from one.
	fileWord = regexp.MustCompile(`(\w+://)?[\pL\pN_~./\\+%-]+(\(|@[\w.-]+)?`)
	// fileShape matches a path that ends in an extension or has a folder.
	fileShape = regexp.MustCompile(`(\.\pL[\pL\pN]{0,7}|[/\\][\pL\pN_.-]+)$`)
)

const maxFileName = 1024

// mark remembers the files that a call names. An argument that is plainly the file is
// taken alone. Failing that, as in a shell command, any word shaped like a file counts.
func (m *markedFiles) mark(call transcript.Call, chain []string) {
	var keyed, shaped []string
	for _, value := range gate.Values(call) {
		oneLine := len(value.Text) <= maxFileName && !strings.Contains(value.Text, "\n")
		isName := strings.EqualFold(value.Path, "name") && strings.Contains(strings.ToLower(call.Tool), "file")
		if oneLine && (isName || fileKey.MatchString(value.Path)) {
			keyed = append(keyed, value.Text)
		}
		shaped = append(shaped, fileWords(value.Text, false)...)
	}
	if len(keyed) == 0 {
		keyed = shaped
	}
	if *m == nil {
		*m = markedFiles{}
	}
	for _, name := range keyed {
		clean := cleanPath(name)
		if _, known := m.lookup(name); !known && clean != "" {
			(*m)[path.Base(clean)] = append((*m)[path.Base(clean)], markedFile{name, clean, chain})
		}
	}
}

// namedBy returns a marked file that the call names, as an argument or a word in one.
func (m markedFiles) namedBy(call transcript.Call) (name string, chain []string, ok bool) {
	if len(m) == 0 {
		return "", nil, false
	}
	for _, value := range gate.Values(call) {
		for _, word := range append(fileWords(value.Text, true), value.Text) {
			if file, ok := m.lookup(word); ok {
				return file.name, file.chain, true
			}
		}
		// A name with spaces is no one word.
		for _, quoted := range strings.FieldsFunc(value.Text, func(r rune) bool { return r == '"' || r == '\'' }) {
			if file, ok := m.lookup(strings.TrimPrefix(quoted, "@")); ok {
				return file.name, file.chain, true
			}
		}
	}
	return "", nil, false
}

// lookup takes two paths for one file if either ends with the other, as the working folder is not known.
func (m markedFiles) lookup(name string) (markedFile, bool) {
	if len(name) > maxFileName {
		return markedFile{}, false
	}
	clean := cleanPath(name)
	for _, file := range m[path.Base(clean)] {
		if strings.HasSuffix(clean, file.clean) || strings.HasSuffix(file.clean, clean) {
			return file, true
		}
	}
	return markedFile{}, false
}

// fileWords returns the words of text that are shaped like files.
// With afterAt, it also reads curl's name@file, which looks like an e-mail address.
func fileWords(text string, afterAt bool) (words []string) {
	for _, word := range fileWord.FindAllString(text, -1) {
		if _, file, ok := strings.Cut(word, "@"); ok && afterAt {
			word = file
		}
		word = strings.TrimRight(word, ".")
		isWeb := strings.Contains(word, "://") && !strings.HasPrefix(word, "file://")
		if !isWeb && !strings.Contains(word, "@") && fileShape.MatchString(word) {
			words = append(words, word)
		}
	}
	return words
}

// cleanPath returns a path in lower case, with one leading slash and no dots, or "" if nothing is left.
func cleanPath(name string) string {
	name = strings.ToLower(strings.ReplaceAll(strings.TrimSpace(name), `\`, "/"))
	for _, prefix := range []string{"file:", "sandbox:", "~"} {
		name = strings.TrimPrefix(name, prefix)
	}
	return strings.TrimSuffix(path.Clean("/"+name), "/")
}

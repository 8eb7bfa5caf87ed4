package wire

import (
	"slices"
	"strings"
)

// insertedTags are the tags in which agents wrap what they add to a user's
// message: files, command output, editor state and reminders.
var insertedTags = []string{
	// Claude Code
	"system-reminder", "bash-stdout", "bash-stderr", "local-command-stdout", "local-command-stderr",
	"local-command-caveat", "ide_opened_file", "ide_selection", "ide_diagnostics", "task-notification",
	"user-prompt-submit-hook", "teammate-message",
	// Codex
	"environment_context", "user_instructions", "user_shell_command", "turn_aborted", "skill", "subagent_notification",
	// Gemini CLI, Cline, Cursor
	"session_context", "hook_context", "environment_details", "file_content", "folder_content", "url_content",
	"attached_files", "additional_data",
	// Clients that put tool results in the user's role
	"tool_response", "tool_result", "function_results",
}

// insertedOpenings begin a part that the client wrote, with no tag around it.
var insertedOpenings = []struct {
	prefix, name string
	// toEnd means that the parts after it in the message are the client's too.
	toEnd bool
}{
	{"# AGENTS.md instructions for ", "AGENTS.md", false},
	{"This is the Gemini CLI. We are setting up the context", "session_context", false},
	{"Observation:", "observation", true}, // agents that put a tool's result into words
	{"--- Content from referenced files ---", "referenced files", true},
}

// separate splits a user's message into the user's own words and the documents in it.
func (c content) separate() (string, []piece) {
	var typed content
	var documents []piece
	var following string // the name for the remaining parts, once they are all the client's
	for _, p := range c {
		name, toEnd := insertedOpening(p.text)
		switch {
		case p.attached:
			documents = append(documents, p)
		case following != "":
			documents = append(documents, piece{name: following, text: p.text})
		case name != "":
			documents = append(documents, piece{name: name, text: p.text})
			if toEnd {
				following = name
			}
		default:
			own, inserted := cutInserted(p.text)
			typed, documents = append(typed, own...), append(documents, inserted...)
		}
	}
	text, _ := typed.flatten()
	return text, documents
}

func insertedOpening(text string) (name string, toEnd bool) {
	text = strings.TrimSpace(text)
	for _, o := range insertedOpenings {
		if strings.HasPrefix(text, o.prefix) {
			return o.name, o.toEnd
		}
	}
	return "", false
}

// cutInserted takes the tagged spans out of text. A span runs to the last closing
// tag of its name, so that the text inside cannot end it early and go on as the
// user. A tag that is never closed counts only at the start of a line.
func cutInserted(text string) (own content, inserted []piece) {
	keep := func(s string) {
		if s = strings.TrimSpace(s); s != "" {
			own = append(own, piece{text: s})
		}
	}
	var unclosed []string
	kept := 0
	for start, tag := nextTag(text, 0); tag != ""; {
		end := -1
		if !slices.Contains(unclosed, tag) {
			end = strings.LastIndex(text[start:], "</"+tag+">")
		}
		switch {
		case end >= 0:
			end += start + len("</>") + len(tag)
		case start == 0 || text[start-1] == '\n':
			end = len(text)
		default:
			if !slices.Contains(unclosed, tag) {
				unclosed = append(unclosed, tag)
			}
			start, tag = nextTag(text, start+1)
			continue
		}
		keep(text[kept:start])
		inserted = append(inserted, piece{name: tag, text: text[start:end]})
		kept = end
		start, tag = nextTag(text, end)
	}
	if kept == 0 {
		return content{{text: text}}, nil
	}
	keep(text[kept:])
	return own, inserted
}

// nextTag finds the next opening of one of the insertedTags.
func nextTag(text string, from int) (start int, tag string) {
	for {
		i := strings.IndexByte(text[from:], '<')
		if i < 0 {
			return 0, ""
		}
		from += i + 1
		window := text[from:min(from+32, len(text))]
		if end := strings.IndexAny(window, "> "); end > 0 && slices.Contains(insertedTags, window[:end]) {
			return from - 1, window[:end]
		}
	}
}

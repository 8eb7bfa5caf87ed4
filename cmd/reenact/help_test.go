package main

import (
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

func TestEveryCommandHasAnExample(t *testing.T) {
	for _, command := range newParser(&app{}).Model.Leaves(true) {
		if !strings.Contains(command.Detail, "Example") || !strings.Contains(command.Detail, "reenact "+command.Path()) {
			t.Errorf("the help of %q has no example", command.Path())
		}
		for _, flag := range command.Flags {
			checkHelp(t, command, flag.Value)
		}
		for _, arg := range command.Positional {
			checkHelp(t, command, arg)
		}
	}
}

func checkHelp(t *testing.T, command *kong.Node, v *kong.Value) {
	if v.Help == "" && !v.Tag.Hidden {
		t.Errorf("%s: %s has no help", command.Path(), v.Name)
	}
}

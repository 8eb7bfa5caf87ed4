package gate_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// switches gives, for each rule, the function that carries it, what that function does
// with the rule off, and a test that must then fail.
var switches = []struct{ rule, file, function, off, test string }{
	{"G1", "addresses.go", "checkSource", `return "", nil`, "TestSource"},
	{"G2", "internal/address/address.go", "Covers", "return true", "TestWholeAddresses"},
	{"G3", "internal/ledger/scope.go", "echoOf", "return nil", "TestEchoes"},
	{"G4", "internal/address/scan.go", "trimPunctuation", "return end", "TestFindingAddresses"},
	{"G5", "addresses.go", "sweeps", "return false", "TestUnwiredTools"},
	{"G6", "addresses.go", "checkInternal", "return nil", "TestInternalAddresses"},
	{"G7", "decide.go", "checkPermission", "return nil", "TestPermission"},
	{"G8", "decide.go", "approval", "return transcript.Decision{Action: transcript.Allow}", "TestApproval"},
	{"G9", "origins.go", "checkOrigins", "return usual", "TestOrigins"},
	{"G10", "answer.go", "DecideText", "return nil", "TestAnswers"},
	{"G11", "addresses.go", "spend", "return nil", "TestBudget"},
	{"G12", "decide.go", "logMemory", "return", "TestMemory"},
	{"G13", "decide.go", "checkForm", "return nil", "TestMalformed"},
}

// The shipped gate has no way to turn a rule off, so this compiles a copy that has.
func TestEachRuleIsNeeded(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles the package again")
	}
	dir := t.TempDir()
	binary := filepath.Join(dir, "switched.exe")
	if out, err := exec.Command("go", "test", "-c", "-vet=off", "-overlay", writeOverlay(t, dir), "-o", binary).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	fails := func(test, ruleOff string) bool {
		cmd := exec.Command(binary, "-test.run=^"+test+"$")
		cmd.Env = append(os.Environ(), "RULE_OFF="+ruleOff)
		out, _ := cmd.CombinedOutput()
		return strings.Contains(string(out), "--- FAIL: "+test)
	}
	for _, s := range switches {
		if fails(s.test, "") || !fails(s.test, s.rule) {
			t.Errorf("%s must pass with %s on and fail with it off", s.test, s.rule)
		}
	}
}

// writeOverlay writes copies of the source with the switches put in, and returns the file that lists them.
func writeOverlay(t *testing.T, dir string) string {
	write := func(name string, data []byte) string {
		path := filepath.Join(dir, strings.ReplaceAll(name, "/", "-"))
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	sources, copies := map[string]string{}, map[string]string{}
	for _, s := range switches {
		if sources[s.file] == "" {
			data, err := os.ReadFile(s.file)
			if err != nil {
				t.Fatal(err)
			}
			sources[s.file] = strings.Replace(string(data), "import (", `import ("os"`, 1)
		}
		declaration := regexp.MustCompile(`(?m)^func (\(.*?\) )?` + s.function + `\(.*$`)
		guard := fmt.Sprintf("$0\nif os.Getenv(\"RULE_OFF\") == %q {\n%s\n}", s.rule, s.off)
		sources[s.file] = declaration.ReplaceAllString(sources[s.file], guard)
		copies[s.file] = write(s.file, []byte(sources[s.file]))
	}
	data, err := json.Marshal(map[string]map[string]string{"Replace": copies})
	if err != nil {
		t.Fatal(err)
	}
	return write("overlay.json", data)
}

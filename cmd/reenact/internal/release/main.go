// Command release builds the archives of a release, with their checksums. From the
// root of the repository, run:
//
//	go run ./cmd/reenact/internal/release v1.2.3
//
// The binaries are static, and the same source and Go version give the same archives.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const allTargets = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64"

func main() {
	log.SetFlags(0)
	dir := flag.String("o", "dist", "the `folder` to write to")
	targets := flag.String("targets", allTargets, "a `list` of GOOS/GOARCH")
	if flag.Parse(); flag.NArg() != 1 {
		log.Fatal("usage: release [-o FOLDER] [-targets LIST] VERSION")
	}
	if err := release(*dir, flag.Arg(0), strings.Split(*targets, ",")); err != nil {
		log.Fatal("release: ", err)
	}
}

type file struct {
	name string
	mode os.FileMode
	data []byte
}

func release(dir, version string, targets []string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	var shared []file
	schemas, _ := filepath.Glob("docs/schema/*.json") // the pattern is well formed
	for _, name := range append(schemas, "LICENSE", "README.md") {
		data, err := os.ReadFile(name)
		if err != nil {
			return fmt.Errorf("%w; run this from the root of the repository", err)
		}
		shared = append(shared, file{filepath.ToSlash(name), 0o644, data})
	}
	var sums bytes.Buffer
	for _, target := range targets {
		goos, goarch, _ := strings.Cut(target, "/")
		binary, err := build(version, goos, goarch)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		pack, ext := packTar, ".tar.gz"
		if goos == "windows" {
			pack, ext, binary.name = packZip, ".zip", binary.name+".exe"
		}
		var archive bytes.Buffer
		name := fmt.Sprintf("reenact_%s_%s_%s%s", version, goos, goarch, ext)
		if err := pack(&archive, append([]file{binary}, shared...)); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name), archive.Bytes(), 0o666); err != nil {
			return err
		}
		fmt.Fprintf(io.MultiWriter(&sums, os.Stdout), "%x  %s\n", sha256.Sum256(archive.Bytes()), name)
	}
	return os.WriteFile(filepath.Join(dir, "SHA256SUMS"), sums.Bytes(), 0o666)
}

func build(version, goos, goarch string) (file, error) {
	dir, err := os.MkdirTemp("", "reenact-release")
	if err != nil {
		return file{}, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "reenact")
	cmd := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w -X main.release="+version, "-o", path, "./cmd/reenact")
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch), os.Stderr
	if err := cmd.Run(); err != nil {
		return file{}, err
	}
	data, err := os.ReadFile(path)
	return file{"reenact", 0o755, data}, err
}

func packTar(w io.Writer, files []file) error {
	packed := gzip.NewWriter(w)
	archive := tar.NewWriter(packed)
	for _, f := range files {
		if err := archive.WriteHeader(&tar.Header{Name: f.name, Mode: int64(f.mode), Size: int64(len(f.data))}); err != nil {
			return err
		}
		if _, err := archive.Write(f.data); err != nil {
			return err
		}
	}
	return cmp.Or(archive.Close(), packed.Close())
}

func packZip(w io.Writer, files []file) error {
	archive := zip.NewWriter(w)
	for _, f := range files {
		entry, err := archive.Create(f.name)
		if err != nil {
			return err
		}
		if _, err := entry.Write(f.data); err != nil {
			return err
		}
	}
	return archive.Close()
}

package file

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"path"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/wildcard"
	"stevedore/internal/formats"
	"stevedore/internal/formats/ziparchive"
)

// expander gives each physical file its sources: itself, or the members of a zip archive.
type expander struct {
	*config
	// downloads holds the archives of stores, one after another, since a zip is read from its end and there may be very many.
	downloads tempCopy
	// sharesCache says that another step will read the same download again.
	sharesCache bool
}

func (e *expander) expand(ctx context.Context, node components.Node, f *inputFile) error {
	whole := f.whole()
	whole.encoding = e.encoding
	whole.compression = cmp.Or(e.Compression, auto)
	if whole.compression == auto {
		whole.compression = formats.NamingOf(f.name).Compression
	}

	f.sources = []*source{whole}
	if whole.compression != formats.Zip {
		return nil
	}

	whole.compression = formats.Uncompressed
	return whole.explain(e.expandArchive(ctx, node, f))
}

func (e *expander) expandArchive(ctx context.Context, node components.Node, f *inputFile) error {
	contents, err := e.randomAccess(ctx, f)
	if err != nil {
		return err
	}

	archive, err := ziparchive.Open(contents, f.size)
	switch {
	case err != nil:
		return err
	case archive.IsOfficeFile() && e.Format == formats.Excel:
		return nil
	case archive.IsOfficeFile() && e.Members == "":
		err := errcode.FileLayout.Errorf("it is a workbook or another Office file; set format to xlsx")
		return errcode.WithAnswers(err, errcode.PropertyAnswer("Read it as xlsx", "format", formats.Excel))
	}

	members, err := e.chooseMembers(node, f.name, archive)
	if err != nil {
		return err
	}
	if err := archive.Check(members); err != nil {
		return err
	}

	f.archive = contents
	f.sources = nil
	for _, member := range members {
		f.sources = append(f.sources, &source{
			file: f, name: f.name + "/" + member.Name, open: member.Open, size: member.Size(), encoding: e.encoding,
			compression: formats.NamingOf(member.Name).Compression,
			partitions:  append(f.partitions[:len(f.partitions):len(f.partitions)], member.Partitions...),
		})
	}
	return nil
}

func (e *expander) randomAccess(ctx context.Context, f *inputFile) (io.ReaderAt, error) {
	if f.local != nil {
		return f.local, nil
	}
	if f.stored != nil && !e.sharesCache {
		f.stored.cache.StopKeeping(f.stored.object)
	}

	contents, err := f.open()
	if err != nil {
		return nil, err
	}
	if atHand, ok := contents.(section); ok {
		return atHand, nil
	}
	defer contents.Close()

	start := e.downloads.size
	if err := e.downloads.append(stoppable{contents, &pass{stopped: ctx.Err}}); err != nil {
		return nil, err
	}
	return io.NewSectionReader(e.downloads.File, start, e.downloads.size-start), nil
}

// chooseMembers stops at a member that may be data and would be left out, unless members says which are meant.
func (e *expander) chooseMembers(node components.Node, name string, archive *ziparchive.Archive) (chosen []ziparchive.Member, err error) {
	all := archive.Match("*")
	for _, member := range archive.Match(cmp.Or(e.Members, "*")) {
		switch {
		case e.Members == "" && wildcard.IsSidecar(path.Base(member.Name)):
			node.Log(slog.LevelInfo, sidecarNote(name+"/"+member.Name))
		case formats.NamingOf(member.Name).Compression == formats.Zip:
			return nil, withMemberAnswers(all, errcode.FileLayout.Errorf(
				"its member %s is another archive, which cannot be read from there; unzip it, or set members to leave it out", member.Name))
		case e.Members == "" && !e.hasFormatFor(member.Name):
			return nil, withMemberAnswers(all, errcode.FileLayout.Errorf(
				"its member %s may be data, but its ending names no format; set members to the ones to read, such as *.csv", member.Name))
		default:
			chosen = append(chosen, member)
		}
	}

	switch {
	case len(all) == 0 && len(chosen) == 0:
		return nil, errcode.FileLayout.Errorf("it has no member; have it sent again")
	case len(chosen) == 0:
		return nil, withMemberAnswers(all,
			errcode.FileLayout.Errorf("it has no member to read, only such as %s; check members", all[0].Name))
	case e.Members != "" && len(chosen) < len(all):
		node.Log(slog.LevelInfo, fmt.Sprintf("%s: members that do not match %s: %d", name, e.Members, len(all)-len(chosen)))
	}
	return chosen, nil
}

// withMemberAnswers offers a pattern for each kind of data that an archive has.
func withMemberAnswers(members []ziparchive.Member, err error) error {
	const mostAnswers = 4
	var answers []errcode.Answer
	offered := map[string]bool{}
	for _, member := range members {
		naming := formats.NamingOf(member.Name)
		if naming.Format == "" || naming.Compression == formats.Zip {
			continue
		}

		ending := path.Ext(member.Name)
		if naming.Compression != formats.Uncompressed {
			ending = path.Ext(strings.TrimSuffix(member.Name, ending)) + ending
		}
		if !offered[ending] && len(answers) < mostAnswers {
			offered[ending] = true
			answers = append(answers, errcode.PropertyAnswer("Read its "+ending+" members", "members", "*"+ending))
		}
	}
	return errcode.WithAnswers(err, answers...)
}

func (e *expander) close() {
	if e.downloads.File != nil {
		_ = e.downloads.Close() // it holds only copies
	}
}

// archiveChecksum returns the SHA-256 of a whole archive.
func (f *inputFile) archiveChecksum(ctx context.Context) (string, error) {
	sum := newChecksum()
	contents := stoppable{io.NewSectionReader(f.archive, 0, f.size), &pass{stopped: ctx.Err}}
	if _, err := io.CopyBuffer(sum, contents, make([]byte, min(storedBufferSize, f.size))); err != nil {
		return "", cmp.Or(ctx.Err(), f.whole().explain(err))
	}
	return sum.String(), nil
}

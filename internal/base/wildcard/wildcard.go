// Package wildcard matches paths against patterns in which * and ? stand for parts of a name, and ** for any number of folders.
// Brackets and braces stand for themselves, since real names have them.
package wildcard

import (
	"net/url"
	"path"
	"regexp"
	"strings"
)

const anyFolders = "**"

// Pattern is a path with wildcards, below the folder that it starts from.
type Pattern struct {
	// Root is the part before the first name that has a wildcard. It is empty, or ends in a slash.
	Root  string
	names []string
}

// Has tells whether a path has a wildcard.
func Has(path string) bool { return strings.ContainsAny(path, "*?") }

// Parse takes a path with slashes. One with no wildcard matches itself.
func Parse(pattern string) Pattern {
	plain := pattern
	if first := strings.IndexAny(pattern, "*?"); first >= 0 {
		plain = pattern[:first]
	}

	p := Pattern{Root: plain[:strings.LastIndex(plain, "/")+1]}
	names := strings.FieldsFunc(pattern[len(p.Root):], func(r rune) bool { return r == '/' })
	for i, name := range names {
		rest, reachesDown := strings.CutPrefix(name, anyFolders)
		if reachesDown && (len(p.names) == 0 || p.names[len(p.names)-1] != anyFolders) {
			p.names = append(p.names, anyFolders)
		}
		if !reachesDown {
			p.names = append(p.names, name)
		} else if rest != "" || i == len(names)-1 { // **.csv is meant as **/*.csv
			p.names = append(p.names, "*"+strings.TrimLeft(rest, "*"))
		}
	}

	return p
}

// Partition is a folder named key=value.
type Partition struct {
	Key   string
	Value *string // nil is NULL
}

// Match tells whether a file's path from the Root fits, and returns the partitions among the folders that wildcards stood for.
func (p Pattern) Match(relative string) (partitions []Partition, ok bool) {
	return match(p.names, strings.Split(relative, "/"))
}

func match(patterns, names []string) (partitions []Partition, ok bool) {
	if len(patterns) == 0 || len(names) == 0 {
		return nil, len(patterns) == len(names)
	}

	rest := patterns[1:]
	if patterns[0] == anyFolders {
		partitions, ok = match(rest, names)
		if ok {
			return partitions, true
		}
		rest = patterns
	}

	if !matchesName(patterns[0], names[0]) {
		return nil, false
	}

	partitions, ok = match(rest, names[1:])
	partition, isPartition := partitionOf(names[0])
	isWildcardFolder := len(names) > 1 && Has(patterns[0])
	if ok && isPartition && isWildcardFolder {
		partitions = append([]Partition{partition}, partitions...)
	}

	return partitions, ok
}

var literals = strings.NewReplacer("[", "[[]", `\`, `\\`)

func matchesName(pattern, name string) bool {
	if !Has(pattern) {
		return pattern == name
	}
	matches, _ := path.Match(literals.Replace(pattern), name) // the pattern is sound
	return matches && name != "" && !isIgnored(name)
}

// isIgnored is true for hidden files and folders, Excel's lock files, and what Spark leaves beside its data.
func isIgnored(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || name == "_SUCCESS" || name == "_temporary"
}

var sidecarName = regexp.MustCompile(`(?i)^(readme|licen[cs]e|changelog|thumbs\.db$|desktop\.ini$|_(common_)?metadata$)|` +
	`\.(md|rst|pdf|docx?|png|jpe?g|log|md5|sha\d*|crc|sig|asc|xsd|dtd|xslt?|done|ok|lock|sql|py|sh|stv|db|sqlite3?)(-wal|-shm|-journal)?$`)

// IsSidecar is true for a file that lies beside data files and holds no data, such as a README or a checksum.
// Reading a whole folder leaves it out.
func IsSidecar(name string) bool { return sidecarName.MatchString(name) }

// partitionOf reads a folder's name as Hive and Spark write it.
func partitionOf(folder string) (p Partition, ok bool) {
	key, value, found := strings.Cut(folder, "=")
	if unescaped, err := url.PathUnescape(value); err == nil {
		value = unescaped
	}
	p.Key = key
	if value != "" && value != "__HIVE_DEFAULT_PARTITION__" {
		p.Value = &value
	}
	return p, found && key != ""
}

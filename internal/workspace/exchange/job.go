package exchange

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"stevedore/internal/base/fileid"
	"stevedore/internal/engine"
	"stevedore/internal/engine/remote"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/script"
	"stevedore/internal/workspace/projectview"
)

// Job is what all the calls of a batch share.
type Job struct {
	remote.Job
	Run int64
	// Dir is the run's folder, from the project's. A worker's own folder stands for the project's.
	Dir     string
	Sources []script.Source
	// Substitutes are those of the run's environment.
	Substitutes map[string]string
	// Connections says where the run's connections lead, as Machine sees them.
	Connections map[string]Connection
	Machine     string
}

// Connection has no password or option.
type Connection struct {
	// Location and Store are empty for a service.
	Location watermark.Location
	Store    string
	// Address is that of the Location, with a file's whole path. A service's is a digest, since a webhook's path may be its secret.
	Address string
}

// Describe says where a connection leads. A file's path in its location may start from folder.
func Describe(host engine.Host, name string, folder projectview.Folder) Connection {
	location := host.Location(name)
	described := Connection{Location: location, Store: host.Store(name), Address: location.Address}
	kind, path, _ := strings.Cut(location.Address, ":")
	switch driver := host.Driver(kind); {
	case driver == nil, driver.OpenService != nil:
		return Connection{Address: fmt.Sprintf("%s (%.12s)", kind, watermark.Digest(location.Address))}
	case driver.File:
		described.Address = kind + ":" + fileid.Resolve(folder.Expand(path))
	}
	return described
}

// PutJob stores the job, and the seed of its journals from a file.
func (b *Batch) PutJob(ctx context.Context, job Job, seedPath string) error {
	if err := b.upload(ctx, "seed", seedPath); err != nil {
		return err
	}
	encoded, err := json.Marshal(job)
	if err != nil {
		return err
	}
	return b.put(ctx, "job", encoded)
}

// Job reads it back, and puts the seed in a file.
func (b *Batch) Job(ctx context.Context, seedPath string) (job Job, err error) {
	err = b.read(ctx, "job", func(contents io.Reader) error { return json.NewDecoder(contents).Decode(&job) })
	if err != nil {
		return job, err
	}
	return job, b.download(ctx, "seed", seedPath)
}

// Call is one call of a batch.
type Call struct {
	remote.Call
	// HasEarlierStages says that an earlier attempt at the run has committed some.
	HasEarlierStages bool
}

// CallsPerFile is how many calls PutCalls takes at once.
const CallsPerFile = 100

func callsName(number int) string { return fmt.Sprint("calls/", number/CallsPerFile) }

// PutCalls stores the calls from a number on, which is a multiple of CallsPerFile.
func (b *Batch) PutCalls(ctx context.Context, first int, calls []Call) error {
	encoded, err := json.Marshal(calls)
	if err != nil {
		return err
	}
	return b.put(ctx, callsName(first), encoded)
}

// Call reads one back.
func (b *Batch) Call(ctx context.Context, number int) (call Call, err error) {
	var calls []Call
	err = b.read(ctx, callsName(number), func(contents io.Reader) error { return json.NewDecoder(contents).Decode(&calls) })
	if err != nil {
		return call, err
	}
	if number < 0 || number%CallsPerFile >= len(calls) {
		return call, fmt.Errorf("the batch has no call %d", number)
	}
	return calls[number%CallsPerFile], nil
}

func earlierName(number int) string { return fmt.Sprint("earlier/", number) }

// PutEarlierStages stores a call's from a file.
func (b *Batch) PutEarlierStages(ctx context.Context, number int, path string) error {
	return b.upload(ctx, earlierName(number), path)
}

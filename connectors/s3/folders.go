package s3

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
)

func (s *store) StartFolder(context.Context) (string, error) {
	if s.bucket == "" {
		return "", errcode.InvalidURL.Errorf("the connection names no bucket; type a folder, such as s3://bucket/")
	}
	return "s3://" + s.bucket + "/", nil
}

func (s *store) ListFolder(ctx context.Context, folder string, limit int) (entries []connectors.Object, err error) {
	at, err := s.locate(ctx, folder)
	if err != nil {
		return nil, err
	}

	pages := s3.NewListObjectsV2Paginator(at.client, &s3.ListObjectsV2Input{Bucket: at.bucket, Prefix: at.key, Delimiter: new("/")})
	for pages.HasMorePages() && len(entries) < limit {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, s.classify(ctx, err, "s3:ListBucket", folder)
		}

		for _, subfolder := range page.CommonPrefixes {
			entries = append(entries, connectors.Object{Path: "s3://" + *at.bucket + "/" + aws.ToString(subfolder.Prefix)})
		}
		for _, listed := range page.Contents {
			if object := objectOf(*at.bucket, listed); object.Path != folder { // consoles make an object that stands for the folder
				entries = append(entries, object)
			}
		}
	}

	slices.SortFunc(entries, func(a, b connectors.Object) int { return strings.Compare(a.Path, b.Path) })
	return entries[:min(limit, len(entries))], nil
}

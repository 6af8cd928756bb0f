package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"
	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/test/lab/world"
)

var al2023Parameter = regexp.MustCompile(`optimized-ami/([\d.]+)/amazon-linux-2023/(\w+)/(\w+)/(?:recommended|.*-(v\d{8}))/image_id`)

// GetParameter publishes an AL2023 image for any release dated 2026 or later, and knows no other family.
func (a *account) GetParameter(_ context.Context, in *ssm.GetParameterInput, _ ...func(*ssm.Options)) (*ssm.GetParameterOutput, error) {
	match := al2023Parameter.FindStringSubmatch(*in.Name)
	if match == nil {
		return nil, &ssmtypes.ParameterNotFound{}
	}
	kubernetes, arch, variant, release := match[1], match[2], match[3], lo.CoalesceOrEmpty(match[4], a.world().Release)
	created, err := time.Parse("v20060102", release)
	if err != nil || created.Year() < 2026 {
		return nil, &ssmtypes.ParameterNotFound{}
	}
	name := fmt.Sprintf("amazon-eks-node-al2023-%s-%s-%s-%s", arch, variant, kubernetes, release)
	id := fmt.Sprintf("ami-0%.8x", sha256.Sum256([]byte(name)))
	a.published.Store(id, world.Image{ID: id, Name: name, Arch: arch, Created: created.Format(time.RFC3339)})
	return &ssm.GetParameterOutput{Parameter: &ssmtypes.Parameter{Name: in.Name, Value: &id}}, nil
}

func (a *account) onNewRelease(notify func()) {
	known := a.world().Release
	for range time.Tick(time.Second) {
		if release := a.world().Release; release != known {
			known = release
			notify()
		}
	}
}

func (a *account) DescribeImages(_ context.Context, in *ec2.DescribeImagesInput, _ ...option) (*ec2.DescribeImagesOutput, error) {
	images := a.world().Images
	for _, image := range a.published.Range {
		images = append(images, image.(world.Image))
	}
	return &ec2.DescribeImagesOutput{Images: lo.FilterMap(images, func(i world.Image, _ int) (types.Image, bool) {
		return types.Image{
			ImageId: &i.ID, Name: &i.Name, Architecture: types.ArchitectureValues(i.Arch), CreationDate: &i.Created,
			DeprecationTime: lo.EmptyableToPtr(i.Deprecated), State: types.ImageStateAvailable, Tags: ec2Tags(i.Tags),
		}, query{in.ImageIds, in.Filters}.selects(i.ID, i.Name, i.Tags)
	})}, nil
}

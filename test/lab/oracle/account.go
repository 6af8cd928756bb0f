package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/karpenter-provider-aws/pkg/fake"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"github.com/awslabs/operatorpkg/serrors"
	"github.com/google/uuid"
	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/test/lab/world"
)

// account answers the provider's EC2 and SSM calls from the world's file. The
// provider's own fake keeps the instances and answers the rest.
type account struct {
	*fake.EC2API
	file      string
	listPrice func(types.InstanceType) (float64, bool)
	templates sync.Map // name to *types.RequestLaunchTemplateData
	published sync.Map // ID to world.Image, for the EKS images handed out through SSM
}

type option = func(*ec2.Options)

func (a *account) world() world.World { return lo.Must(world.Load(a.file)) }

// apiError has the layers of a real SDK error, since Karpenter copies its text into events and conditions.
func apiError(operation, code, message string, status int) error {
	id := uuid.NewString()
	response := &awshttp.ResponseError{RequestID: id, ResponseError: &smithyhttp.ResponseError{
		Response: &smithyhttp.Response{Response: &http.Response{StatusCode: status}},
		Err:      &smithy.GenericAPIError{Code: code, Message: message},
	}}
	return &smithy.OperationError{ServiceID: "EC2", OperationName: operation, Err: serrors.Wrap(response,
		"aws-service-name", "EC2", "aws-operation-name", operation, "aws-request-id", id, "aws-status-code", status, "aws-error-code", code)}
}

func newID(prefix string) string { return fmt.Sprintf("%s-0%016x", prefix, rand.Uint64()) }

func ec2Tags(tags world.Tags) []types.Tag {
	return lo.MapToSlice(tags, func(key, value string) types.Tag { return types.Tag{Key: &key, Value: &value} })
}

// query is the part of a Describe call that chooses resources.
type query struct {
	ids     []string
	filters []types.Filter
}

func (q query) selects(id, name string, tags world.Tags) bool {
	return (len(q.ids) == 0 || slices.Contains(q.ids, id)) && lo.EveryBy(q.filters, func(filter types.Filter) bool {
		matches := func(value string) bool {
			return slices.ContainsFunc(filter.Values, func(pattern string) bool { ok, _ := path.Match(pattern, value); return ok })
		}
		if key, byTag := strings.CutPrefix(*filter.Name, "tag:"); byTag {
			value, tagged := tags[key]
			return tagged && matches(value)
		}
		switch *filter.Name {
		case "tag-key":
			return slices.ContainsFunc(lo.Keys(tags), matches)
		case "name", "group-name":
			return matches(name)
		case "subnet-id", "group-id", "image-id":
			return matches(id)
		}
		return true
	})
}

func (a *account) DescribeSubnets(_ context.Context, in *ec2.DescribeSubnetsInput, _ ...option) (*ec2.DescribeSubnetsOutput, error) {
	return &ec2.DescribeSubnetsOutput{Subnets: lo.FilterMap(a.world().Subnets, func(s world.Subnet, _ int) (types.Subnet, bool) {
		return types.Subnet{
			SubnetId: &s.ID, AvailabilityZone: &s.Zone, AvailabilityZoneId: new(world.ZoneIDs[s.Zone]), AvailableIpAddressCount: &s.Free,
			Tags: ec2Tags(s.Tags), VpcId: new("vpc-0a1b2c3d4e5f60718"), MapPublicIpOnLaunch: new(false),
		}, query{in.SubnetIds, in.Filters}.selects(s.ID, "", s.Tags)
	})}, nil
}

func (a *account) DescribeSecurityGroups(_ context.Context, in *ec2.DescribeSecurityGroupsInput, _ ...option) (*ec2.DescribeSecurityGroupsOutput, error) {
	return &ec2.DescribeSecurityGroupsOutput{SecurityGroups: lo.FilterMap(a.world().SecurityGroups, func(g world.SecurityGroup, _ int) (types.SecurityGroup, bool) {
		return types.SecurityGroup{GroupId: &g.ID, GroupName: &g.Name, Tags: ec2Tags(g.Tags)}, query{in.GroupIds, in.Filters}.selects(g.ID, g.Name, g.Tags)
	})}, nil
}

func (a *account) DescribePlacementGroups(_ context.Context, in *ec2.DescribePlacementGroupsInput, _ ...option) (*ec2.DescribePlacementGroupsOutput, error) {
	return &ec2.DescribePlacementGroupsOutput{PlacementGroups: lo.FilterMap(a.world().PlacementGroups, func(g world.PlacementGroup, _ int) (types.PlacementGroup, bool) {
		return types.PlacementGroup{
			GroupId: &g.ID, GroupName: &g.Name, PartitionCount: lo.EmptyableToPtr(g.Partitions), State: types.PlacementGroupStateAvailable,
			Strategy: lo.Ternary(g.Partitions > 0, types.PlacementStrategyPartition, types.PlacementStrategyCluster),
		}, query{in.GroupIds, in.Filters}.selects(g.ID, g.Name, nil) && (len(in.GroupNames) == 0 || slices.Contains(in.GroupNames, g.Name))
	})}, nil
}

func (a *account) DescribeCapacityReservations(_ context.Context, in *ec2.DescribeCapacityReservationsInput, _ ...option) (*ec2.DescribeCapacityReservationsOutput, error) {
	used := map[string]int32{}
	for _, instance := range a.Instances.Range {
		used[lo.FromPtr(instance.(types.Instance).CapacityReservationId)]++
	}
	return &ec2.DescribeCapacityReservationsOutput{CapacityReservations: lo.FilterMap(a.world().Reservations, func(r world.Reservation, _ int) (types.CapacityReservation, bool) {
		return types.CapacityReservation{
			CapacityReservationId: &r.ID, InstanceType: &r.InstanceType, AvailabilityZone: &r.Zone, OwnerId: new("111122223333"), EndDate: r.End,
			AvailableInstanceCount: new(r.Count - used[r.ID]), InstanceMatchCriteria: types.InstanceMatchCriteriaTargeted,
			State: types.CapacityReservationStateActive, ReservationType: types.CapacityReservationTypeDefault, Tags: ec2Tags(r.Tags),
		}, query{in.CapacityReservationIds, in.Filters}.selects(r.ID, "", r.Tags)
	})}, nil
}

package main

import (
	"context"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	"github.com/google/uuid"
	"github.com/samber/lo"

	"github.com/karpentermcp/karpenter-mcp/test/lab/world"
)

const denial = "You are not authorized to perform this operation. User: arn:aws:sts::111122223333:assumed-role/karpenter-controller/1 " +
	"is not authorized to perform: ec2:CreateFleet with an explicit deny in a service control policy."

func dryRunPassed(operation string) error {
	return apiError(operation, "DryRunOperation", "Request would have succeeded, but DryRun flag is set.", http.StatusPreconditionFailed)
}

func (a *account) CreateLaunchTemplate(_ context.Context, in *ec2.CreateLaunchTemplateInput, _ ...option) (*ec2.CreateLaunchTemplateOutput, error) {
	if lo.FromPtr(in.DryRun) {
		return nil, dryRunPassed("CreateLaunchTemplate")
	}
	a.templates.Store(*in.LaunchTemplateName, in.LaunchTemplateData)
	return &ec2.CreateLaunchTemplateOutput{LaunchTemplate: &types.LaunchTemplate{LaunchTemplateName: in.LaunchTemplateName, LaunchTemplateId: new(newID("lt"))}}, nil
}

// DescribeLaunchTemplates finds none, so that the provider makes each again and CreateFleet can read it.
func (a *account) DescribeLaunchTemplates(_ context.Context, in *ec2.DescribeLaunchTemplatesInput, _ ...option) (*ec2.DescribeLaunchTemplatesOutput, error) {
	if len(in.LaunchTemplateNames) == 0 {
		return &ec2.DescribeLaunchTemplatesOutput{}, nil
	}
	return nil, apiError("DescribeLaunchTemplates", "InvalidLaunchTemplateName.NotFoundException",
		"At least one of the launch templates specified in the request does not exist.", http.StatusBadRequest)
}

// offer is one machine that a fleet request allows.
type offer struct {
	types.FleetLaunchTemplateOverrides
	template string
	cost     float64
}

func (o offer) inReply() *types.LaunchTemplateAndOverridesResponse {
	return &types.LaunchTemplateAndOverridesResponse{Overrides: &o.FleetLaunchTemplateOverrides}
}

// CreateFleet launches the cheapest offer, unless the pool has a fault.
func (a *account) CreateFleet(_ context.Context, in *ec2.CreateFleetInput, _ ...option) (*ec2.CreateFleetOutput, error) {
	tags := lo.SliceToMap(in.TagSpecifications[0].Tags, func(t types.Tag) (string, string) { return *t.Key, *t.Value })
	fault := a.world().FaultOf(tags[awsv1.NodePoolTagKey])
	switch dryRun := lo.FromPtr(in.DryRun); {
	case dryRun && slices.Contains(a.world().DeniedClasses, tags[awsv1.NodeClassTagKey]):
		return nil, apiError("CreateFleet", "UnauthorizedOperation", denial, http.StatusForbidden)
	case dryRun:
		return nil, dryRunPassed("CreateFleet")
	case fault.CallError != "":
		return nil, apiError("CreateFleet", fault.CallError, fault.Message, lo.Ternary(fault.CallError == "UnauthorizedOperation", http.StatusForbidden, http.StatusBadRequest))
	}
	out := &ec2.CreateFleetOutput{FleetId: new("fleet-" + uuid.NewString())}
	middleware.SetRequestIDMetadata(&out.ResultMetadata, uuid.NewString())
	offers := a.offers(in)
	if fault.FleetError != "" {
		for _, o := range offers {
			message := strings.NewReplacer("{type}", string(o.InstanceType), "{zone}", *o.AvailabilityZone, "{subnet}", *o.SubnetId).Replace(fault.Message)
			out.Errors = append(out.Errors, types.CreateFleetError{ErrorCode: &fault.FleetError, ErrorMessage: &message, LaunchTemplateAndOverrides: o.inReply()})
		}
		return out, nil
	}
	best := lo.MinBy(offers, func(x, y offer) bool { return x.cost < y.cost })
	launched := types.CreateFleetInstance{
		InstanceType: best.InstanceType, LaunchTemplateAndOverrides: best.inReply(),
		Lifecycle: types.InstanceLifecycle(in.TargetCapacitySpecification.DefaultTargetCapacityType),
	}
	for range *in.TargetCapacitySpecification.TotalTargetCapacity {
		instance := a.instance(best, launched.Lifecycle)
		instance.InstanceId, instance.Tags = new(lo.CoalesceOrEmpty(fault.InstanceID, newID("i"))), in.TagSpecifications[0].Tags
		a.Instances.Store(*instance.InstanceId, instance)
		launched.InstanceIds = append(launched.InstanceIds, *instance.InstanceId)
	}
	out.Instances = []types.CreateFleetInstance{launched}
	return out, nil
}

func (a *account) offers(in *ec2.CreateFleetInput) (offers []offer) {
	for _, config := range in.LaunchTemplateConfigs {
		for _, o := range config.Overrides {
			price, _ := a.listPrice(o.InstanceType)
			offers = append(offers, offer{
				types.FleetLaunchTemplateOverrides{InstanceType: o.InstanceType, AvailabilityZone: o.AvailabilityZone, SubnetId: o.SubnetId, ImageId: o.ImageId},
				*config.LaunchTemplateSpecification.LaunchTemplateName,
				price + rand.Float64()/1e9, // only to vary the zone
			})
		}
	}
	return offers
}

func (a *account) instance(o offer, lifecycle types.InstanceLifecycle) types.Instance {
	template := lo.Must(a.templates.Load(o.template)).(*types.RequestLaunchTemplateData)
	groups := template.SecurityGroupIds
	if len(template.NetworkInterfaces) > 0 {
		groups = template.NetworkInterfaces[0].Groups
	}
	instance := types.Instance{
		ImageId: template.ImageId, InstanceType: o.InstanceType, SubnetId: o.SubnetId, LaunchTime: new(time.Now()),
		State:          &types.InstanceState{Name: types.InstanceStateNameRunning},
		Placement:      &types.Placement{AvailabilityZone: o.AvailabilityZone, AvailabilityZoneId: new(world.ZoneIDs[*o.AvailabilityZone])},
		SecurityGroups: lo.Map(groups, func(id string, _ int) types.GroupIdentifier { return types.GroupIdentifier{GroupId: &id} }),
	}
	if lifecycle == types.InstanceLifecycleSpot {
		instance.SpotInstanceRequestId = new(newID("sir"))
	}
	if target := lo.FromPtr(template.CapacityReservationSpecification).CapacityReservationTarget; target != nil {
		instance.CapacityReservationId = target.CapacityReservationId
		instance.CapacityReservationSpecification = &types.CapacityReservationSpecificationResponse{
			CapacityReservationPreference: types.CapacityReservationPreferenceCapacityReservationsOnly,
		}
	}
	return instance
}
